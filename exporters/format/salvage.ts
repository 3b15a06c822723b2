import type { StoredSpan } from "../span.js";
import { textLines } from "./segment-reader.js";
import { SpanDecoder } from "./span-decoder.js";

const TRACE_ID = /"traceId"\s*:\s*"([0-9a-f]{32})"/;

/**
 * Whatever looks like a span in a damaged segment, with no check of the chain. It tells which sessions the damage
 * touches, and must never be served. Of a line that cannot be decoded, only the trace id is given.
 */
export function salvageSpans(bytes: Buffer): StoredSpan[] {
  const decoder = new SpanDecoder();
  const spans: StoredSpan[] = [];
  for (const { text, number } of textLines(bytes)) {
    const traceId = TRACE_ID.exec(text)?.[1];
    if (traceId === undefined) continue;
    try {
      const { hash: _, ...line } = JSON.parse(text);
      spans.push(decoder.decode(line, number));
    } catch {
      const unknown = { name: "", kind: 0, start: "0", end: "0", attributes: {}, resource: {}, scope: { name: "" } };
      spans.push({ ...unknown, traceId, spanId: "", log: { ordinal: 0 } });
    }
  }
  return spans;
}
