import { nanosToMillis, type StoredSpan } from "../../../exporters/span.js";

/** What pruning decided, before anything is deleted. */
export interface PrunePlan {
  old: { id: string; lastActiveMs: number }[];
  /** What may be old, but cannot safely be deleted. */
  kept: { id: string; reason: string }[];
}

/** When the last of these spans ended, or 0 when none has a time. */
export function lastActiveMs(spans: Iterable<StoredSpan>): number {
  let last = 0;
  for (const { start, end } of spans) last = Math.max(last, nanosToMillis(start) || 0, nanosToMillis(end) || 0);
  return last;
}
