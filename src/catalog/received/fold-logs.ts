/** Removes duplicates from received spans, and attaches log records to the spans that they belong to. */
import { withBodyRestored } from "../../../exporters/otlp/event-body.js";
import { type SpanEvent, type StoredSpan, spanKey } from "../../../exporters/span.js";
import { addTo } from "../../base/groups.js";

/** Where nothing else tells batches apart, a conversation's usual order does. */
const USUAL_ORDER = ["system", "user", "assistant", "tool", "choice"];

interface LogRecord {
  span: StoredSpan;
  ordinal: number;
  content: string;
}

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

/**
 * One span's log records, each once and in the order they were written. Their clock counts only milliseconds, so most
 * of the order comes from their places in the batches that carried them.
 */
function orderLogs(logs: readonly StoredSpan[]): StoredSpan[] {
  const records = logs.map((span) => ({ span, ordinal: span.log?.ordinal ?? 0, content: contentOf(span) }));
  const distinct = [...new Map(records.map((record) => [`${record.ordinal} ${record.content}`, record])).values()];
  const oneBatch = new Set(distinct.map(({ ordinal }) => ordinal)).size === distinct.length;
  const ordered = oneBatch
    ? distinct.sort((a, b) => a.ordinal - b.ordinal)
    : withoutResent(batchesOf(records)).sort(compareBatches).flat();
  return ordered.map(({ span }) => span).sort((a, b) => compareNanos(a.start, b.start));
}

function compareNanos(a: string, b: string): number {
  return a.length - b.length || compareText(a, b);
}

/** The same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

function contentOf({ name, start, end, attributes, log }: StoredSpan): string {
  return JSON.stringify([name, start, end, log?.body, Object.entries(attributes).sort()]);
}

/** A batch is stored in one piece, so it ends where the count starts again. */
function batchesOf(records: LogRecord[]): LogRecord[][] {
  const batches: LogRecord[][] = [];
  for (const [index, record] of records.entries()) {
    if (records[index - 1]?.ordinal === record.ordinal - 1) batches.at(-1)?.push(record);
    else batches.push([record]);
  }
  return batches;
}

/** A pipeline may batch records differently the second time, so a part of a longer batch counts as resent too. */
function withoutResent(batches: LogRecord[][]): LogRecord[][] {
  const kept = new Map<string, LogRecord[]>();
  for (const batch of batches.sort((a, b) => b.length - a.length)) {
    const text = textOf(batch);
    if (![...kept.keys()].some((longer) => longer.includes(text))) kept.set(text, batch);
  }
  return [...kept.values()];
}

function compareBatches(a: LogRecord[], b: LogRecord[]): number {
  const ends = (batch: LogRecord[]) => [batch[0]?.span, batch.at(-1)?.span] as [StoredSpan, StoredSpan];
  const [[firstA, lastA], [firstB, lastB]] = [ends(a), ends(b)];
  const byTime = compareTimes(firstA, firstB) || compareTimes(lastA, lastB);
  return byTime || usualPlace(firstA) - usualPlace(firstB) || compareText(textOf(a), textOf(b));
}

function compareTimes(a: StoredSpan, b: StoredSpan): number {
  return compareNanos(a.start, b.start) || compareNanos(a.end, b.end);
}

function usualPlace({ name }: StoredSpan): number {
  return USUAL_ORDER.findIndex((word) => name.startsWith(`gen_ai.${word}`));
}

function textOf(batch: LogRecord[]): string {
  return batch.map(({ content }) => `\n${content}\n`).join("");
}
