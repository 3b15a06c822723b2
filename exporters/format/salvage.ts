/** Reads past the damage in a segment. What it gives may be shown or erased, and must never be served. */
import { asObject, type JsonObject, parseJson } from "../../src/base/json.js";
import { Attr } from "../attributes.js";
import type { StoredSpan } from "../span.js";
import { type SpanLine, statedHash, unchainLine } from "./lines.js";
import { textLines } from "./segment-reader.js";
import { SpanDecoder } from "./span-decoder.js";

/** Stands for each character that a delta copies from a line which is gone. */
export const LOST = "\ufffd";
const TRACE_ID = /"traceId"\s*:\s*"([0-9a-f]{32})"/;
const UNREAD = { spanId: "", name: "", kind: 0, start: "0", end: "0", resource: {}, scope: { name: "" } };

type Line = { text: string; fields: JsonObject };

/**
 * Whatever looks like a span. All but the first `verified` are marked. Of a line that cannot be decoded, only the trace
 * id is given, in a span with no id.
 */
export function salvageSpans(bytes: Buffer, verified = 0): StoredSpan[] {
  const decoder = new SpanDecoder((length) => LOST.repeat(length));
  const spans: StoredSpan[] = [];
  for (const { text, fields, number } of numbered(bytes)) {
    const { hash: _, ...line } = fields;
    const mark = spans.length >= verified && { unverified: true };
    try {
      spans.push(decoder.decode({ ...line, ...mark } as SpanLine, number ?? 0));
    } catch {
      const traceId = TRACE_ID.exec(text)?.[1];
      if (traceId) spans.push({ ...UNREAD, attributes: {}, traceId, log: { ordinal: 0 } });
    }
  }
  return spans;
}

export function wasRead({ spanId, start }: StoredSpan): boolean {
  return spanId !== UNREAD.spanId || start !== UNREAD.start;
}

/**
 * Each line with the number that it was written with, where that can be told. Deltas name their bases by these numbers,
 * so counting the lines that are left would give them other lines' text. Lines whose hashes follow from each other are
 * numbered together, from any one of them that says where it stands.
 */
function numbered(bytes: Buffer): (Line & { number?: number })[] {
  const runs: Line[][] = [[]];
  let previous = "";
  for (const { text } of textLines(bytes)) {
    if (!unchainLine(previous, text)) runs.push([]);
    runs.at(-1)?.push({ text, fields: asObject(parseJson(text)) });
    previous = statedHash(text);
  }
  const attribute = ({ fields }: Line, key: string) => asObject(fields.attributes)[key];
  const spans = runs.flat().filter(({ fields }) => fields.type === "span");
  const isOneTrack = new Set(spans.map((line) => attribute(line, Attr.track))).size === 1;
  const statedNumber = (line: Line): number => {
    if (line.fields.type === "seal") return Number(line.fields.lines) + 1;
    // In a segment of one track, the spans follow the header in the order of their index.
    return isOneTrack ? Number(attribute(line, Attr.index)) + 2 : Number.NaN;
  };
  return runs.flatMap((run, at) => {
    const first = at === 0 ? 1 : run.map((line, place) => statedNumber(line) - place).findLast(Number.isInteger);
    return run.map((line, place) => ({ ...line, number: first && first + place }));
  });
}
