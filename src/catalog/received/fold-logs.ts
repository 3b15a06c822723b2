import { withBodyRestored } from "../../../exporters/otlp/event-body.js";
import type { SpanEvent, StoredSpan } from "../../../exporters/span.js";
import { addTo } from "../../base/groups.js";
import { compareNanos, compareText, orderLogs } from "./log-order.js";

/**
 * Each span once, earliest first, with its log records among its `events`. The order of arrival makes no difference.
 * Records whose span has not come are left out.
 */
export function foldLogs(received: readonly StoredSpan[]): StoredSpan[] {
  const spans = new Map<string, StoredSpan>();
  const logs = new Map<string, StoredSpan[]>();
  for (const span of received) {
    const key = spanKey(span);
    if (span.log) addTo(logs, key, span);
    else spans.set(key, fuller(span, spans.get(key)));
  }
  const folded = [...spans].map(([key, span]) => withLogs(span, logs.get(key) ?? []));
  return folded.sort((a, b) => compareNanos(a.start, b.start) || compareText(spanKey(a), spanKey(b)));
}

export function spanKey({ traceId, spanId }: Pick<StoredSpan, "traceId" | "spanId">): string {
  return `${traceId}-${spanId}`;
}

/** Two copies differ when only one went through a pipeline that cuts values. */
function fuller(span: StoredSpan, other: StoredSpan | undefined): StoredSpan {
  if (!other) return span;
  const [text, otherText] = [JSON.stringify(span), JSON.stringify(other)];
  const order = compareNanos(span.end, other.end) || text.length - otherText.length || compareText(text, otherText);
  return order > 0 ? span : other;
}

function withLogs(span: StoredSpan, logs: StoredSpan[]): StoredSpan {
  if (!span.events && logs.length === 0) return span;
  const logged = orderLogs(logs).map(eventOf);
  const loggedKeys = new Set(logged.map(eventKey));
  // A span that we exported already carries its records.
  const own = (span.events ?? []).map(withBodyRestored).filter((event) => !loggedKeys.has(eventKey(event)));
  return { ...span, events: [...own, ...logged] };
}

function eventOf({ name, start, attributes, log }: StoredSpan): SpanEvent {
  return { name, time: start, attributes: { ...attributes }, ...(log?.body !== undefined && { body: log.body }) };
}

function eventKey({ name, time, attributes, body }: SpanEvent): string {
  return JSON.stringify([name, time, body, Object.entries(attributes).sort()]);
}
