import type { Step } from "../../session/step.js";
import { decodeValue } from "../../session/values/decode.js";
import type { Serializer } from "../../session/values/serializer.js";
import type { OpenCall } from "../open-call.js";
import { playFailure } from "../stored-error.js";

/** Does what the recorded function did, in the same shape: returns or throws, resolves or rejects, or yields. */
export function playValue(step: Step, call: OpenCall, serializers?: readonly Serializer[]): unknown {
  const json = step.payload?.responseBody().data ?? "";
  const value = () =>
    step.outcome === "complete" ? decodeValue(json, serializers) : playFailure(step, call, serializers);

  // Not a generator: one that is held for ever could not be closed.
  const iterable = (): AsyncIterable<unknown> => {
    const lines = (json ? json.split("\n") : []).values();
    const next = async (): Promise<IteratorResult<unknown>> => {
      const line = lines.next();
      if (!line.done) return { value: decodeValue(line.value, serializers) };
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
