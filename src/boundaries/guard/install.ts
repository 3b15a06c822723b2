import dns from "node:dns";
import { isIP } from "node:net";
import { type Boundary, type BoundaryHost, callbackOf, interceptInRuns } from "../boundary.js";
import { networkOf } from "./run-network.js";
import { guardSockets } from "./sockets.js";
import { plainHost } from "./target.js";

const DNS_QUERY = /^(lookup|resolve|reverse)/;

/** Watches the traffic that no other boundary captures: a warning when recording, and an error on replay. */
export const guard: Boundary = {
  name: "guard",
  level: "run",
  install(host) {
    guardSockets(host);
    for (const owner of [dns, dns.Resolver.prototype]) guardLookups(host, owner, "callback");
    for (const owner of [dns.promises, dns.promises.Resolver.prototype]) guardLookups(host, owner, "promise");
  },
};

function guardLookups(host: BoundaryHost, owner: object, style: "callback" | "promise"): void {
  for (const method of Object.getOwnPropertyNames(owner).filter((name) => DNS_QUERY.test(name))) {
    const guarded = interceptInRuns(({ args, proceed }, port) => {
      const [name] = args;
      // `lookup` hands an address back without asking anyone.
      if (typeof name !== "string" || !name || (method === "lookup" && isIP(name))) return proceed();
      const network = networkOf(port);
      const error = network.check({ transport: "dns", host: plainHost(name) }, port);
      const noted = (answer: unknown) => {
        network.noteLookup(plainHost(name), addressesIn(answer));
        return answer;
      };
      if (style === "promise") return error ? Promise.reject(error) : (proceed() as Promise<unknown>).then(noted);

      const callback = callbackOf(args);
      if (!callback) return proceed();
      if (error) return process.nextTick(callback, error);
      const answered = (...results: unknown[]) => {
        noted(results[1]);
        callback(...results);
      };
      return proceed(args.map((arg) => (arg === callback ? answered : arg)));
    });
    host.patch(owner as Record<string, unknown>, method, guarded);
  }
}

function addressesIn(answer: unknown): string[] {
  const entries = [answer].flat().map((entry) => (entry as { address?: unknown } | null | undefined)?.address ?? entry);
  return entries.filter((entry): entry is string => typeof entry === "string" && isIP(entry) !== 0);
}
