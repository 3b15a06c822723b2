import { isUtf8 } from "node:buffer";
import { messageOf, RewindError } from "../../src/base/errors.js";
import { parseJson } from "../../src/base/json.js";
import type { StoredSpan } from "../span.js";
import type { Damage, HeaderLine, Line, SealLine, SegmentEnd, SegmentFile } from "./lines.js";
import { FORMAT_NAME, FORMAT_VERSION, unchainLine } from "./lines.js";
import { SpanDecoder } from "./span-decoder.js";

/** What a segment holds, up to its first damaged line. */
export interface Segment {
  header?: HeaderLine;
  spans: StoredSpan[];
  seal?: SealLine;
  end: SegmentEnd;
  damage?: Damage;
}

/** Throws only for a newer format: damage is a result, so that what precedes it can still be shown. */
export function readSegment({ name, bytes }: SegmentFile): Segment {
  const segment: Segment = { spans: [], end: { name, lines: 0, hash: "" } };
  const decoder = new SpanDecoder();
  for (const { text, raw, number, terminated } of textLines(bytes)) {
    // Broken bytes decode to U+FFFD, and so would pass for one that was really there.
    const chained = isUtf8(raw) ? unchainLine(segment.end.hash, text) : undefined;
    if (segment.end.lines === 0) checkFormatVersion(name, text);
    // A writer that was killed in the middle of a write leaves half a line, which was never part of the session.
    if (!chained && !terminated && !segment.seal && isTorn(text)) break;
    try {
      if (!chained) throw new Error(whyUnchained(text, segment));
      accept(segment, JSON.parse(chained.json), decoder);
      segment.end = { name, lines: segment.end.lines + 1, hash: chained.hash };
    } catch (error) {
      return { ...segment, damage: { segment: name, line: number, reason: messageOf(error) } };
    }
  }
  return segment;
}

/** Enough for `peekHeader`. */
export const HEADER_BYTES = 4096;

/** The header alone, unverified, from the first bytes of a segment. */
export function peekHeader(bytes: Buffer): HeaderLine | undefined {
  const [first] = textLines(bytes);
  return first && asHeader(parseJson(first.text));
}

function accept(segment: Segment, line: Line, decoder: SpanDecoder): void {
  if (segment.seal) throw new Error("it follows the seal");
  if (!segment.header) {
    segment.header = asHeader(line);
    if (!segment.header) throw new Error("it is not the header of a session segment");
  } else if (line.type === "span") {
    segment.spans.push(decoder.decode(line, segment.end.lines + 1));
  } else if (line.type === "seal") {
    if (line.lines !== segment.end.lines) throw new Error(`the seal counts ${line.lines} lines`);
    segment.seal = line;
  } else throw new Error("it is neither a span nor a seal");
}

/** JSON text never holds a raw control character, so one means whole lines with other line ends. */
function isTorn(text: string): boolean {
  return !text.includes("\r") && parseJson(text) === undefined;
}

function whyUnchained(text: string, segment: Segment): string {
  if (text.includes("\r")) return "its lines end in a carriage return alone, and must end in LF or CRLF";
  if (segment.header) return "its hash does not match: it was changed, or a line before it was removed";
  if (text === "{" || text === "[") return "the file was pretty-printed, and must keep one record on each line";
  if (text.includes("\0")) return "the file is not UTF-8 text";
  if (asHeader(parseJson(text))) return "its hash does not match: it was changed or reformatted";
  return "it is not the header of a session segment";
}

function checkFormatVersion(name: string, firstLine: string): void {
  const version = asHeader(parseJson(firstLine))?.version ?? 0;
  if (version <= FORMAT_VERSION) return;
  const message = `${name} is in session format ${version}, and this rewind-otel reads up to format ${FORMAT_VERSION}.`;
  throw new RewindError("NEWER_FORMAT", message, { next: "npm install rewind-otel@latest" });
}

function asHeader(value: unknown): HeaderLine | undefined {
  const line = value as Partial<HeaderLine> | null | undefined;
  return line?.format === FORMAT_NAME && typeof line.version === "number" ? (line as HeaderLine) : undefined;
}

/** Lines that are not blank. `trim` also drops a carriage return and a byte order mark. */
export function* textLines(bytes: Buffer) {
  for (let start = 0, number = 1; start < bytes.length; number++) {
    const newline = bytes.indexOf(0x0a, start);
    const end = newline < 0 ? bytes.length : newline;
    const raw = bytes.subarray(start, end);
    const text = raw.toString().trim();
    if (text) yield { text, raw, number, terminated: newline >= 0 };
    start = end + 1;
  }
}
