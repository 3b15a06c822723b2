import { hash } from "node:crypto";
import { StatusCode, type StoredSpan } from "../../../exporters/span.js";
import { privateTracer } from "../../engine/private-tracer.js";
import { TrackRecorder } from "../../engine/track-recorder.js";
import type { Facts } from "../../session/facts.js";
import type { ReportedCall } from "./reported-call.js";

export interface TimedCall extends ReportedCall {
  startMs: number;
  endMs: number;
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
