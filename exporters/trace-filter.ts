import { addTo, dropOldestPast } from "../src/base/groups.js";
import type { StoredSpan } from "./span.js";
import type { SpanSink } from "./span-processor.js";

/** Bounds for a server that runs for weeks. They cost only context: a wanted span is always written at once. */
const MAX_WANTED_TRACES = 10_000;
const MAX_WAITING_SPANS = 2000;

/**
 * Writes the spans that `isWanted`, and the other spans of their traces, which carry such things as the user's id.
 * A trace's early spans wait in memory, in case a wanted one follows.
 */
export class TraceFilter implements SpanSink {
  private readonly wanted = new Set<string>();
  private readonly waiting = new Map<string, StoredSpan[]>();
  private waitingCount = 0;

  constructor(
    private readonly sink: SpanSink,
    private readonly isWanted: (span: StoredSpan) => boolean,
  ) {}

  write(span: StoredSpan): void {
    const { traceId } = span;
    if (!this.wanted.delete(traceId) && !this.isWanted(span)) return void this.keepWaiting(span);
    this.wanted.add(traceId);
    dropOldestPast(MAX_WANTED_TRACES, this.wanted);
    this.sink.write(span);
    for (const earlier of this.takeWaiting(traceId)) this.sink.write(earlier);
  }

  private keepWaiting(span: StoredSpan): void {
    addTo(this.waiting, span.traceId, span);
    if (++this.waitingCount > MAX_WAITING_SPANS) this.takeWaiting(this.waiting.keys().next().value as string);
  }

  private takeWaiting(traceId: string): StoredSpan[] {
    const spans = this.waiting.get(traceId) ?? [];
    this.waiting.delete(traceId);
    this.waitingCount -= spans.length;
    return spans;
  }
}
