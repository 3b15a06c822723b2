/** Keeps a share of the conversations, each whole or not at all. */
import { hash } from "node:crypto";
import type { Span } from "@opentelemetry/api";
import { Attr } from "../../exporters/attributes.js";
import { lostMarker } from "../../exporters/lost-spans.js";
import { nanosToMillis, StatusCode, type StoredSpan } from "../../exporters/span.js";
import type { SpanSink } from "../../exporters/span-processor.js";
import { assertConfig } from "../base/assertions.js";
import { isAgentSpan } from "../conventions/gen-ai-attributes.js";
import { labelOf } from "../conventions/labels.js";
import { spanFailure } from "../conventions/span-failure.js";
import type { StartSpan } from "../engine/track-recorder.js";

export interface KeepOption {
  /** The share of conversations to keep, from 0 to 1. Default: 1. */
  rate?: number;
  /** Also keep a turn of any other conversation, if a step in it fails. Default: false. */
  errors?: boolean;
}

export const KEPT_FOR_ERROR = "Its conversation was sampled out, so only the turns that failed were kept.";
const KEPT_ALONE = "Its calls name no conversation, so each trace was sampled on its own, and some may be missing.";
const MAX_TRACES = 10_000;
const MAX_WAITING_SPANS = 5000;

export function checkKeep({ rate = 1 }: KeepOption = {}): void {
  assertConfig(
    typeof rate === "number" && rate >= 0 && rate <= 1,
    "keep.rate must be a number from 0 to 1.",
    "Give 0.1 to keep a tenth.",
  );
}

/** It depends on the id alone, so every process decides alike. */
export function isKept(conversation: string, { rate = 1 }: KeepOption = {}): boolean {
  return rate >= 1 || hash("sha256", conversation, "buffer").readUInt32BE(0) < rate * 2 ** 32;
}

/** Holds back the end of each span until one fails or `release` is called. A span that never ends is never exported. */
export function heldUntilFailure(start: StartSpan): { startSpan: StartSpan; release(): void } {
  let held: (() => void)[] | undefined = [];
  const release = () => {
    const ends = held ?? [];
    held = undefined;
    for (const end of ends) end();
  };
  const startSpan: StartSpan = (...given) => {
    const span: Span = start(...given);
    const [end, setStatus] = [span.end.bind(span), span.setStatus.bind(span)];
    span.end = (time) => (held ? void held.push(() => end(time)) : end(time));
    span.setStatus = (status) => {
      if (status.code === StatusCode.error) release();
      return setStatus(status);
    };
    return span;
  };
  return { startSpan, release };
}

interface Trace {
  waiting: StoredSpan[];
  isKept?: boolean;
  hasFailed?: boolean;
}

/** Decides for the spans of any instrumentation. A trace waits until a span names its conversation, or its root ends. */
export class KeepFilter implements SpanSink {
  private readonly traces = new Map<string, Trace>();
  private waitingCount = 0;

  constructor(
    private readonly sink: SpanSink,
    private readonly keep: KeepOption,
  ) {}

  write(span: StoredSpan, isRoot = span.parentSpanId === undefined): void {
    const { traceId } = span;
    const trace = this.traces.get(traceId) ?? { waiting: [] };
    this.traces.set(traceId, trace);
    trace.waiting.push(span);
    this.waitingCount++;
    trace.hasFailed ||= spanFailure(span) !== undefined || /"thrown":/.test(String(span.attributes[Attr.facts]));
    const label = labelOf([span]);
    if (trace.isKept === undefined && (label !== undefined || isRoot)) this.decide(traceId, trace, label);
    if (trace.isKept === false && trace.hasFailed && this.keep.errors) {
      trace.isKept = true;
      this.sink.write(gapMarker(span, KEPT_FOR_ERROR));
    }
    if (trace.isKept || (trace.isKept === false && !this.keep.errors)) this.settle(trace);
    for (const [id, oldest] of this.traces) {
      if (this.traces.size <= MAX_TRACES && this.waitingCount <= MAX_WAITING_SPANS) break;
      this.settle(oldest);
      this.traces.delete(id);
    }
  }

  /** Stores the traces that are undecided, as when the app shuts down. */
  release(): void {
    for (const trace of this.traces.values()) if (trace.isKept === undefined) this.settle(trace);
  }

  private decide(traceId: string, trace: Trace, label: string | undefined): void {
    trace.isKept = isKept(label ?? traceId, this.keep);
    const [only, ...others] = trace.waiting;
    if (trace.isKept && label === undefined && only && others.length === 0 && isAgentSpan(only))
      this.sink.write(gapMarker(only, KEPT_ALONE));
  }

  /** An undecided trace is kept, since it may belong to a conversation that is. */
  private settle(trace: Trace): void {
    const spans = trace.waiting.splice(0);
    this.waitingCount -= spans.length;
    trace.isKept ??= true;
    for (const span of trace.isKept ? spans : []) this.sink.write(span);
  }
}

function gapMarker({ traceId, start }: StoredSpan, gap: string): StoredSpan {
  return lostMarker(traceId, [], nanosToMillis(start), { [Attr.facts]: JSON.stringify({ gaps: [gap] }) });
}
