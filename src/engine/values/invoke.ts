/** Steps whose result is a JavaScript value: function calls, and values that arrive unasked. */
import type { Outcome, Step } from "../../session/step.js";
import { decodeValue } from "../../session/values/decode.js";
import type { Serializer } from "../../session/values/serializer.js";
import type { CallScope } from "../call-scope.js";
import type { OpenCall } from "../open-call.js";
import { real } from "../real-clock.js";
import { inScope } from "../shared-state.js";
import { playFailure } from "../stored-error.js";
import { type Invocation, ValueLog } from "./value-log.js";

/** One call of a tool or another function with effects. When it is served, `body` does not run. */
export function invoke(invocation: Invocation, scope: CallScope, body: () => unknown): unknown {
  const log = new ValueLog(invocation, scope.run);
  const call = scope.run.begin(() => log.call(), scope);
  const inside = { ...scope, tool: call };
  if (invocation.arrived) call.noteEvent();
  call.partial = () => log.result("unfinished");

  const end = (outcome: Outcome, error?: unknown) => call.end(() => log.result(outcome, error));
  const fail = (error: unknown): never => {
    end("error", error);
    throw error;
  };
  invocation.signal?.addEventListener("abort", () => {
    call.abandonUnanswered();
    end("aborted");
  });
  const settle = (value: unknown, ifIterable: "iterable" | "promised-iterable") => {
    if (isPlainAsyncIterable(value)) {
      log.returns = ifIterable;
      return iterate(value[Symbol.asyncIterator]());
    }
    log.add(value);
    end("complete");
    return value;
  };
  // A generator's body runs in the context of whoever calls `next`, so each step is put back inside the tool.
  async function* iterate(iterator: AsyncIterator<unknown>): AsyncGenerator<unknown> {
    try {
      for (;;) {
        const { done, value } = await call.inOrder(inScope(inside, async () => iterator.next())).catch(fail);
        if (done) return end("complete");
        log.add(value);
        yield value;
      }
    } finally {
      if (!call.ended) {
        end("cancelled");
        await inScope(inside, () => iterator.return?.());
      }
    }
  }

  const { answer } = call;
  let result: unknown;
  try {
    if (answer.from === "live") result = inScope(inside, body);
    else if (answer.from === "recording") result = playValue(answer.step, call, log.serializers, invocation.isEncoded);
    else result = call.hold(answer.drift);
  } catch (error) {
    fail(error);
  }
  if (!isThenable(result)) return settle(result, "iterable");
  log.returns = "promise";
  return call.inOrder(Promise.resolve(result)).then((value) => settle(value, "promised-iterable"), fail);
}

/** Something that comes to the agent unasked, such as a typed line. */
export interface Arrival extends Pick<Invocation, "kind" | "name"> {
  /** Abort it when the agent stops listening. On replay the promise then never settles, and nothing is used up. */
  signal?: AbortSignal;
}

/**
 * Waits for the next arrival. Its step begins only when it comes, so the wait for one that never does leaves no trace.
 * On replay `waitLive` is not called. One wait at a time for each name.
 */
export function receive(arrival: Arrival, scope: CallScope, waitLive: () => Promise<unknown>): Promise<unknown> {
  const { kind, name, signal } = arrival;
  const { player } = scope.run;
  return new Promise((resolve, reject) => {
    const arrive = (value?: unknown) => {
      try {
        resolve(invoke({ kind, name, input: null, arrived: true }, scope, () => value));
      } catch (error) {
        reject(error);
      }
    };
    if (!player) return void waitLive().then((value) => real.setImmediate(arrive, value), reject);

    const cancel = player.awaitArrival({ kind, name }, arrive);
    signal?.addEventListener("abort", cancel, { once: true });
  });
}

/** What `receive` will give next, if that is known. It uses nothing up. */
export function peekArrival({ kind, name }: Arrival, { run }: CallScope): unknown {
  const step = run.player?.unused.find((one) => one.kind === kind && one.name === name);
  if (!step?.payload || run.fork?.replaces(step)) return undefined;
  return decodeValue(step.payload.responseBody().data);
}

/** Does what the recorded function did, in the same shape: returns or throws, resolves or rejects, or yields. */
function playValue(step: Step, call: OpenCall, serializers: readonly Serializer[], isEncoded = false): unknown {
  const decode = (text: string) => (isEncoded ? text : decodeValue(text, serializers));
  const json = step.payload?.responseBody().data ?? "";
  const value = () => (step.outcome === "complete" ? decode(json) : playFailure(step, call, serializers));

  // Not a generator: one that is held for ever could not be closed.
  const iterable = (): AsyncIterable<unknown> => {
    const lines = (json ? json.split("\n") : []).values();
    const next = async (): Promise<IteratorResult<unknown>> => {
      const line = lines.next();
      if (!line.done) return { value: decode(line.value) };
      return step.outcome === "complete" ? line : playFailure(step, call, serializers);
    };
    return { [Symbol.asyncIterator]: () => ({ next }) };
  };

  switch (step.payload?.returns ?? "promise") {
    case "value":
      return value();
    case "promise":
      return Promise.resolve().then(value);
    case "iterable":
      return iterable();
    case "promised-iterable":
      return Promise.resolve(iterable());
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** A stream is iterable too, but the agent may want its other methods: it is passed on as it is, and reported as lost. */
function isPlainAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  if (typeof value !== "object" || value === null || !(Symbol.asyncIterator in value)) return false;
  return "next" in value || (Object.getPrototypeOf(value) === Object.prototype && Object.keys(value).length === 0);
}
