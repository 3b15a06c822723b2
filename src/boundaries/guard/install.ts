import { AsyncResource } from "node:async_hooks";
import dns from "node:dns";
import { EventEmitter } from "node:events";
import Module from "node:module";
import { isIP } from "node:net";
import { outsideRuns, type Port } from "../../engine/port.js";
import { type Boundary, type BoundaryHost, callbackOf, interceptInRuns, type MethodCall } from "../boundary.js";
import { networkOf } from "./run-network.js";
import { guardSockets } from "./sockets.js";
import { plainHost } from "./target.js";

const DNS_QUERY = /^(lookup|resolve|reverse)/;
const GRPC_CLIENT = /[\\/]grpc-js[\\/]build[\\/]src[\\/]client\.js$/;
const OTLP_EXPORT = /^\/opentelemetry\.proto\.collector\.[\w.]+\/Export$/;

/** Watches the traffic that no other boundary captures: a warning when recording, and an error on replay. */
export const guard: Boundary = {
  name: "guard",
  level: "run",
  install(host) {
    guardSockets(host);
    for (const owner of [dns, dns.Resolver.prototype]) guardLookups(host, owner, "callback");
    for (const owner of [dns.promises, dns.promises.Resolver.prototype]) guardLookups(host, owner, "promise");
    divertGrpcTelemetry(host);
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

/**
 * Finds OTLP exports in `@grpc/grpc-js`, where the method's name tells them from any other call. A socket shows only
 * an address and encrypted bytes. The client is patched as it loads, since the next module keeps a copy of the method.
 */
function divertGrpcTelemetry(host: BoundaryHost): void {
  const loader = Module.prototype as Module & { load(this: Module, file: string): void };
  const { load } = loader;
  function loadAndPatch(this: Module, file: string): void {
    load.call(this, file);
    const client = GRPC_CLIENT.test(file) ? this.exports?.Client?.prototype : undefined;
    if (client?.makeUnaryRequest) host.patch(client, "makeUnaryRequest", interceptInRuns(divertExport));
  }
  host.patch(loader, "load", () => loadAndPatch);
}

function divertExport({ args, proceed }: MethodCall<unknown>, port: Port): unknown {
  const [method, , deserialize] = args;
  const callback = callbackOf(args.slice(4));
  if (!OTLP_EXPORT.test(String(method)) || !callback || typeof deserialize !== "function") return proceed();
  if (port.unrecorded("telemetry") === "allow") {
    const inRun = args.map((arg) => (arg === callback ? AsyncResource.bind(callback) : arg));
    return outsideRuns(() => proceed(inRun));
  }
  // An empty message is OTLP's full success. The channel connects only for a call, so it stays idle.
  process.nextTick(callback, null, deserialize(Buffer.alloc(0)));
  return Object.assign(new EventEmitter(), { cancel() {}, getPeer: () => "unknown" });
}
