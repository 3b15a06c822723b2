import type { StoredSpan } from "../../../exporters/span.js";

/** Where nothing else tells batches apart, a conversation's usual order does. */
const USUAL_ORDER = ["system", "user", "assistant", "tool", "choice"];

interface LogRecord {
  span: StoredSpan;
  ordinal: number;
  content: string;
}

/**
 * One span's log records, each once and in the order they were written. Their clock counts only milliseconds, so most
 * of the order comes from their places in the batches that carried them.
 */
export function orderLogs(logs: readonly StoredSpan[]): StoredSpan[] {
  const records = logs.map((span) => ({ span, ordinal: span.log?.ordinal ?? 0, content: contentOf(span) }));
  const distinct = [...new Map(records.map((record) => [`${record.ordinal} ${record.content}`, record])).values()];
  const oneBatch = new Set(distinct.map(({ ordinal }) => ordinal)).size === distinct.length;
  const ordered = oneBatch
    ? distinct.sort((a, b) => a.ordinal - b.ordinal)
    : withoutResent(batchesOf(records)).sort(compareBatches).flat();
  return ordered.map(({ span }) => span).sort((a, b) => compareNanos(a.start, b.start));
}

export function compareNanos(a: string, b: string): number {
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
  const [firstA, firstB, lastA, lastB] = [a[0], b[0], a.at(-1), b.at(-1)].map((record) => record?.span as StoredSpan);
  if (!firstA || !firstB || !lastA || !lastB) return 0;
  return (
    compareTimes(firstA, firstB) ||
    compareTimes(lastA, lastB) ||
    usualPlace(firstA) - usualPlace(firstB) ||
    compareText(textOf(a), textOf(b))
  );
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
