import { hash } from "node:crypto";
import type { Attributes } from "@opentelemetry/api";
import { bodyOf } from "../../../exporters/body.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { StatusCode, type StoredSpan } from "../../../exporters/span.js";
import { asLabel, asObject, definedFields, parseJson } from "../../base/json.js";
import { GenAi, usageAttributes } from "../../conventions/gen-ai-attributes.js";
import { neutralVendor } from "../../conventions/spellings.js";
import { privateTracer } from "../../engine/private-tracer.js";
import { TrackRecorder } from "../../engine/track-recorder.js";
import { previewText } from "../../inspect/preview.js";
import type { Facts } from "../../session/facts.js";
import { reportedResponse } from "../../session/reported-values.js";
import { describeValue } from "../../session/values/describe.js";
import { encodeValue } from "../../session/values/encode.js";

/** The fields of an input that may name a call of each kind, best first. */
const NAME_FIELDS = {
  model: ["model", "modelId", "name"],
  tool: ["name", "tool", "toolName"],
  file: ["path", "file", "name"],
  approval: ["name", "action", "tool"],
  clock: ["name"],
  random: ["name"],
  error: ["name", "code"],
};

export type ReportedKind = keyof typeof NAME_FIELDS;

export interface ReportOptions {
  /** The step's name. Default: a field of the input such as `model`, `name` or `path`, else the kind. */
  name?: string;
  site?: string;
  /** How long the call took. Default: 0. */
  durationMs?: number;
}

export type TimedCall = ReturnType<typeof reportedCall> & { startMs: number; endMs: number };

/** A finished call, encoded and redacted at once, before the host can change its values. */
export function reportedCall(
  kind: ReportedKind,
  values: { input: unknown; output: unknown },
  options: ReportOptions,
  redactor: Redactor,
) {
  const encoded = { input: encodeValue(values.input), output: encodeValue(values.output) };
  const request = redactor.body(bodyOf(encoded.input.json));
  const response = redactor.response(bodyOf(encoded.output.json), []).body;
  // Names and attributes come from the redacted values, or a field that the user hid would show in them.
  const input = parseJson(request.data);
  const output = parseJson(response.data);
  const [givenName, site] = [options.name, options.site].map((text) => asLabel(text) && redactor.text(String(text)));
  const found = NAME_FIELDS[kind].map((field) => asLabel(asObject(input)[field])).find(Boolean);
  const name = givenName ?? found ?? (kind === "model" ? asLabel(asObject(output).model) : undefined) ?? kind;
  const warnings = Object.entries(encoded).flatMap(([part, { losses }]) => {
    const what = `The ${part} of ${kind} ${name} cannot be kept whole`;
    return losses[0] ? redactor.text(`${what}: ${losses[0].what} at ${losses[0].path}.`) : [];
  });
  return {
    call: { kind, name, site, body: request },
    result: { outcome: "complete" as const, body: response },
    // Standard attributes, for totals and for other backends.
    attributes: kind === "model" ? modelAttributes(name, input, output) : {},
    failure: kind === "error" ? failureOf(values.output === undefined ? input : output) : undefined,
    warnings,
  };
}

function modelAttributes(name: string, input: unknown, output: unknown): Attributes {
  const { id, model, usage } = reportedResponse(output);
  return definedFields({
    [GenAi.operation]: "chat",
    [GenAi.provider]: neutralVendor(asLabel(asObject(input).provider)),
    [GenAi.requestModel]: name,
    [GenAi.responseId]: id,
    [GenAi.responseModel]: model,
    ...usageAttributes(usage),
  });
}

function failureOf(value: unknown): string {
  return previewText(asLabel(value) ?? asLabel(asObject(value).message) ?? describeValue(value));
}

/** The spans of a run, with nothing in them that depends on the process, the machine or the moment. */
export function stableSpans(session: string, createdAt: Date, facts: Facts, calls: TimedCall[]): StoredSpan[] {
  const derivedId = (purpose: string, length: number) =>
    hash("sha256", JSON.stringify([session, createdAt, purpose])).slice(0, length);
  const spanIds = new Map<string, string>();
  const spanId = (randomId: string) => {
    const id = spanIds.get(randomId) ?? derivedId(`span ${spanIds.size}`, 16);
    spanIds.set(randomId, id);
    return id;
  };

  const spans: StoredSpan[] = [];
  const write = (span: StoredSpan) => {
    const parentSpanId = span.parentSpanId && spanId(span.parentSpanId);
    const ids = { traceId: derivedId("trace", 32), spanId: spanId(span.spanId), parentSpanId };
    spans.push({ ...span, ...ids, resource: { "service.name": "rewind-otel" } });
  };
  // The caller asked for the recording just now, so a failure is thrown to it.
  const onError = (error: unknown) => {
    throw error;
  };

  let nowMs = createdAt.getTime();
  const startSpan = privateTracer({ write }, onError);
  const track = derivedId("track", 12);
  const recorder = new TrackRecorder({ session, track, clock: () => nowMs, startSpan, facts, onError });
  for (const { call, result, attributes, failure, warnings, startMs, endMs } of calls) {
    if (warnings.length > 0) recorder.addFacts({ warnings });
    nowMs = startMs;
    const step = recorder.begin(call, "live");
    step.span.setAttributes(attributes);
    if (failure !== undefined) step.span.setStatus({ code: StatusCode.error, message: failure });
    nowMs = endMs;
    step.end(result);
  }
  recorder.end();
  return spans;
}
