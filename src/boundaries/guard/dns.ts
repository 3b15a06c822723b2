import dns from "node:dns";
import { isIP } from "node:net";
import { networkOf } from "./run-network.js";
import { plainHost } from "./target.js";
import { callbackOf, type MethodCall, wrapMethod } from "./wrap-method.js";

const QUERY = /^(lookup|resolve|reverse)/;

export function guardLookups(): void {
  for (const owner of [dns, dns.Resolver.prototype]) guardQueries(owner, withCallback);
  for (const owner of [dns.promises, dns.promises.Resolver.prototype]) guardQueries(owner, withPromise);
}

/** One query: the error that blocks it, or else what to tell of its answer. */
interface Query {
  error: Error | undefined;
  noteAnswer(answer: unknown): void;
}

function guardQueries(owner: object, ask: (call: MethodCall<object>, query: Query) => unknown): void {
  for (const method of Object.getOwnPropertyNames(owner).filter((name) => QUERY.test(name))) {
    wrapMethod(owner, method, (call) => {
      const [name] = call.args;
      // `lookup` hands an address back without asking anyone.
      if (typeof name !== "string" || !name || (method === "lookup" && isIP(name))) return call.proceed();
      const host = plainHost(name);
      const network = networkOf(call.scope.run);
      return ask(call, {
        error: network.check({ transport: "dns", host }, call.scope),
        noteAnswer: (answer) => network.noteLookup(host, addressesIn(answer)),
      });
    });
  }
}

function withCallback({ args, proceed }: MethodCall<object>, { error, noteAnswer }: Query): unknown {
  const callback = callbackOf(args);
  if (!callback) return proceed();
  if (error) return process.nextTick(callback, error);
  const answered = (...results: unknown[]) => {
    noteAnswer(results[1]);
    callback(...results);
  };
  return proceed(args.map((arg) => (arg === callback ? answered : arg)));
}

function withPromise({ proceed }: MethodCall<object>, { error, noteAnswer }: Query): unknown {
  if (error) return Promise.reject(error);
  return (proceed() as Promise<unknown>).then((answer) => {
    noteAnswer(answer);
    return answer;
  });
}

function addressesIn(answer: unknown): string[] {
  const entries = [answer].flat().map((entry) => (entry as { address?: unknown } | null | undefined)?.address ?? entry);
  return entries.filter((entry): entry is string => typeof entry === "string" && isIP(entry) !== 0);
}
