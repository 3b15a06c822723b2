import { bodyText } from "../../exporters/body.js";
import { parseJson } from "../base/json.js";
import { responseBytes } from "../session/exact-step.js";
import type { Outcome, Step } from "../session/step.js";
import { decodeValue } from "../session/values/decode.js";
import type { Serializer } from "../session/values/serializer.js";
import { identifyStep, type StepIdentity } from "./step-measures.js";

/** A step as the library and scorers see it. `input` and `output` are read from the session when asked for. */
export interface RunEvent extends StepIdentity {
  outcome: Outcome;
  /** A tool's arguments, or a request's body. */
  readonly input: unknown;
  /** A tool's result, or a response's body. An iterable's items come as a list, and an event stream as text. */
  readonly output: unknown;
}

export function eventsOf(steps: readonly Step[], serializers: readonly Serializer[]): RunEvent[] {
  return steps.map((step) => ({
    ...identifyStep(step),
    outcome: step.outcome,
    get input() {
      return inputOf(step, serializers);
    },
    get output() {
      return outputOf(step, serializers);
    },
  }));
}

function inputOf({ payload, rebuilt, modelRequest }: Step, serializers: readonly Serializer[]): unknown {
  if (!payload) return rebuilt?.tool ? rebuilt.tool.arguments : modelRequest();
  const text = bodyText(payload.requestBody());
  return payload.http ? (parseJson(text) ?? text) : decodeValue(text, serializers);
}

function outputOf({ payload, rebuilt, modelResponse }: Step, serializers: readonly Serializer[]): unknown {
  if (!payload) return rebuilt?.tool ? rebuilt.tool.result : modelResponse();
  const text = responseBytes(payload).toString();
  if (payload.http) return parseJson(text) ?? text;
  if (!payload.returns.endsWith("iterable")) return text ? decodeValue(text, serializers) : undefined;
  return text ? text.split("\n").map((line) => decodeValue(line, serializers)) : [];
}
