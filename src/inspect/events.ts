import { bodyText } from "../../exporters/body.js";
import { parseJson } from "../base/json.js";
import { responseText } from "../session/exact-step.js";
import type { Outcome, Provenance, Step } from "../session/step.js";
import type { StepKind } from "../session/step-kinds.js";
import { decodeValue } from "../session/values/decode.js";
import type { Serializer } from "../session/values/serializer.js";

/** A step as a program wants it. `input` and `output` are read from the session when asked for. */
export interface RunEvent {
  step: number;
  kind: StepKind;
  name: string;
  site: string | null;
  provenance: Provenance;
  outcome: Outcome;
  /** A tool's arguments, or a request's body. */
  readonly input: unknown;
  /** A tool's result, or a response's body. An iterable's items come as a list, and an event stream as text. */
  readonly output: unknown;
}

export function eventsOf(steps: readonly Step[], serializers: readonly Serializer[]): RunEvent[] {
  return steps.map((step) => ({
    step: step.step,
    kind: step.kind,
    name: step.name,
    site: step.site ?? null,
    provenance: step.provenance,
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
  const text = responseText(payload);
  if (payload.http) return parseJson(text) ?? text;
  if (!payload.returns.endsWith("iterable")) return text ? decodeValue(text, serializers) : undefined;
  return text ? text.split("\n").map((line) => decodeValue(line, serializers)) : [];
}
