import type { StoredSpan } from "../../../exporters/span.js";

/** Gives a span's ancestors, nearest first, as far as they are here. */
export type Ancestry = (span: StoredSpan) => Generator<StoredSpan>;

export function ancestryOf(spans: readonly StoredSpan[]): Ancestry {
  const byId = new Map(spans.map((span) => [`${span.traceId}-${span.spanId}`, span]));
  const parentOf = ({ traceId, parentSpanId }: StoredSpan) => byId.get(`${traceId}-${parentSpanId}`);
  return function* (span) {
    // Spans come from outside, so they may be each other's parents.
    const seen = new Set([span]);
    for (let parent = parentOf(span); parent && !seen.has(parent); parent = parentOf(parent)) {
      seen.add(parent);
      yield parent;
    }
  };
}
