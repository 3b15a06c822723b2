import { isUtf8 } from "node:buffer";
import { messageOf, RewindError } from "../../src/base/errors.js";
import { parseJson } from "../../src/base/json.js";
import { type StoredSpan, stringAttribute } from "../span.js";
import { opLength } from "./delta.js";
import { DeltaExpander, type DeltaValue, deltaOf, type StoredValue } from "./delta-values.js";
import type { Damage, Delta, HeaderLine, Line, SealLine, SegmentEnd, SegmentFile, SpanLine } from "./lines.js";
import { FORMAT_NAME, FORMAT_VERSION, unchainLine } from "./lines.js";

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

/** Deltas can double a value on every line, so a small file could otherwise ask for any amount of memory. */
const MAX_ATTRIBUTE_LENGTH = 256 * 1024 * 1024;

/** Turns the span lines of one segment, in order, into spans. Throws on a line that no writer of ours produces. */
export class SpanDecoder {
  private readonly expander = new DeltaExpander();
  private readonly decoded = new Map<number, StoredSpan>();
  private resource: StoredSpan["resource"] = {};
  private scope: StoredSpan["scope"] = { name: "" };

  decode(line: SpanLine, lineNumber: number): StoredSpan {
    const { type: _, deltas: encoded, resource = this.resource, scope = this.scope, ...fields } = line;
    this.resource = resource;
    this.scope = scope;
    const span: StoredSpan = { ...fields, resource, scope };
    checkShape(span);

    const deltas = encoded && new Map(Object.entries(encoded).map(([key, delta]) => [key, this.link(key, delta)]));
    if (deltas) this.expander.attach(span.attributes, deltas);
    this.decoded.set(lineNumber, span);
    return span;
  }

  private link(key: string, { base: baseLine, ops }: Delta): DeltaValue {
    const base = baseLine === undefined ? undefined : this.valueAt(baseLine, key);
    if (baseLine !== undefined && base === undefined) throw new Error(`its delta for ${key} has no base`);
    if (!Array.isArray(ops) || ops.length === 0) throw new Error(`its delta for ${key} is malformed`);
    let length = 0;
    for (const op of ops) {
      const fits = typeof op === "string" ? op.length > 0 : isRangeWithin(op, base?.length ?? length);
      if (!fits) throw new Error(`its delta for ${key} is malformed`);
      length += opLength(op);
    }
    if (length > MAX_ATTRIBUTE_LENGTH) throw new Error(`${key} expands past the limit of 256 Mi characters`);
    return { base, ops, length };
  }

  private valueAt(lineNumber: number, key: string): StoredValue | undefined {
    const span = this.decoded.get(lineNumber);
    return span && (deltaOf(span, key) ?? stringAttribute(span, key));
  }
}

function isRangeWithin(op: unknown, limit: number): boolean {
  return Array.isArray(op) && op.every(Number.isInteger) && op[0] >= 0 && op[1] > 0 && op[0] + op[1] <= limit;
}

function checkShape(span: StoredSpan): void {
  const texts = [span.traceId, span.spanId, span.name].every((field) => typeof field === "string");
  const times = [span.start, span.end].every((time) => typeof time === "string" && /^\d+$/.test(time));
  const maps = [span.attributes, span.resource, span.scope].every((map) => typeof map === "object" && map !== null);
  if (!texts || !times || !maps) throw new Error("it is not a whole span");
}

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
