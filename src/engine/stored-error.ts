import type { Redactor } from "../../exporters/redaction/redactor.js";
import { messageOf } from "../base/errors.js";
import { describeCall, type Step } from "../session/step.js";
import { decodeValue } from "../session/values/decode.js";
import { encodeValue } from "../session/values/encode.js";
import type { Serializer } from "../session/values/serializer.js";
import type { OpenCall } from "./open-call.js";

export function storedError(error: unknown, redactor: Redactor, serializers?: readonly Serializer[]) {
  const cause = error instanceof Error && error.cause !== undefined ? ` (${messageOf(error.cause)})` : "";
  return {
    json: redactor.text(encodeValue(error, serializers).json),
    type: redactor.text(error instanceof Error ? String(error.name) : "Error"),
    message: redactor.text(messageOf(error) + cause),
  };
}

/** How a step that did not complete ends: with its error or, where the agent gave up on it, not at all. */
export function playFailure(step: Step, call: OpenCall, serializers?: readonly Serializer[]): Promise<never> {
  const error = step.payload?.error();
  if (error !== undefined) throw decodeValue(error, serializers);
  return call.hold({
    reason: "partial",
    step: step.step,
    expected: describeCall(step),
    outcome: step.leftOpen ?? step.outcome,
  });
}
