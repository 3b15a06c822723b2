import type { SessionFiles } from "../../../exporters/format/lines.js";
import { SegmentWriter } from "../../../exporters/format/segment-writer.js";
import { nanosToMillis, type StoredSpan } from "../../../exporters/span.js";

/** Folded spans as a session of one open segment, so that all that reads a stored session reads them too. */
export function openEndedFiles(
  id: string,
  location: string,
  spans: StoredSpan[],
  startMs = startOf(spans),
): SessionFiles {
  const lines: Buffer[] = [];
  const header = { session: id, role: "open", createdAt: new Date(startMs) } as const;
  const writer = new SegmentWriter((line) => lines.push(Buffer.from(line)), header);
  for (const span of spans) writer.write(span);
  const bytes = Buffer.concat(lines);
  return { id, location, segments: [{ name: "received.jsonl", bytes }] };
}

/** Takes spans earliest first. A span with no start time does not count. */
export function startOf(spans: readonly StoredSpan[]): number {
  return nanosToMillis(spans.find(({ start }) => start !== "0")?.start ?? "0");
}
