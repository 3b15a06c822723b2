import { groupBy } from "../../src/base/groups.js";
import { parseJson } from "../../src/base/json.js";
import { type Edit, overlapping, type Range, shifted } from "./edits.js";
import { inLiteral, readToken } from "./json-tokens.js";
import type { Scanner } from "./scanner.js";

/** An object anywhere, a line that is one JSON string, or a line of an event stream that is plain text. */
const EVENT_START = /\{\s*"|^(?:data: ?|\w:)?(?=")|^data:(?: (?=[^{["\r\n])|(?=[^\s{["]))/gm;
const REST_OF_LINE = /.*/y;
export const INDEX_KEY = /index$/i;
/** Every event repeats these whole. Joined, they would make long runs for a pattern to match by accident. */
export const LABEL_KEY = /^(?:type|object|event|model|role|status|id|.{1,64}_(?:id|at|reason))$/;
/** Deltas lie a few levels down. The limit keeps the work per string constant. */
const MAX_DEPTH = 32;

/** An object or array in an event. Its index fields may come after the strings that they place. */
interface Frame {
  parent: Frame | undefined;
  depth: number;
  key: string;
  indexes: string;
}

/** `start` is the offset of its opening quote, or of its text if it `isPlain`. */
type Piece = { start: number; value: string; key: string; frame?: Frame; isPlain?: boolean };

/**
 * Finds secrets in the text that a stream's events spell out together. Strings belong together when they have the same
 * key and the same index fields around them. The placeholder goes into the first piece; the later ones only lose text.
 */
export function findAcrossEvents(text: string, scanner: Scanner): Edit[] {
  return [...groupBy(streamPieces(text), placeOf).values()]
    .filter((pieces) => pieces.length > 1 && !isRepeatedLabel(pieces))
    .flatMap((pieces) => findInJoined(text, pieces, scanner))
    .sort((a, b) => a.start - b.start);
}

function findInJoined(text: string, pieces: Piece[], scanner: Scanner): Edit[] {
  const edits = scanner.find(pieces.map(({ value }) => value).join(""), 1);
  if (edits.length === 0) return edits;
  let end = 0;
  return pieces.flatMap(({ start, value, isPlain }) => {
    const range = { start: end, end: end + value.length };
    end = range.end;
    const parts = overlapping(edits, range).map((edit) => partIn(range, edit));
    return isPlain ? parts.map((part) => shifted(part, start)) : inLiteral(text, start, parts);
  });
}

function partIn(piece: Range, edit: Edit): Edit {
  return {
    start: Math.max(edit.start, piece.start) - piece.start,
    end: Math.min(edit.end, piece.end) - piece.start,
    text: edit.start >= piece.start ? edit.text : "",
  };
}

function isRepeatedLabel(pieces: Piece[]): boolean {
  const label = pieces[0]?.value ?? "";
  return pieces.length > 2 && label.length > 5 && pieces.every(({ value }) => value === label);
}

function placeOf(piece: Piece): string {
  let place = piece.key;
  for (let frame: Frame | undefined = piece.frame; frame; frame = frame.parent) place += frame.indexes;
  return place;
}

/** The string values of every event, whatever the framing between them. One JSON document is not a stream. */
function streamPieces(text: string): Piece[] {
  const pieces: Piece[] = [];
  let events = 0;
  EVENT_START.lastIndex = 0;
  for (let match = EVENT_START.exec(text); match; match = EVENT_START.exec(text)) {
    const isObject = match[0].startsWith("{");
    EVENT_START.lastIndex = isObject ? readEvent(text, match.index, pieces) : readLine(text, match, pieces);
    events++;
  }
  return events > 1 ? pieces : [];
}

function readLine(text: string, { 0: key, index }: RegExpExecArray, pieces: Piece[]): number {
  const start = index + key.length;
  REST_OF_LINE.lastIndex = start;
  const line = REST_OF_LINE.exec(text)?.[0] ?? "";
  const value = line.startsWith('"') ? parseJson(line) : undefined;
  if (typeof value === "string") pieces.push({ start, value, key });
  else if (key.startsWith("data")) pieces.push({ start, value: line, key, isPlain: true });
  else return start + 1;
  return start + line.length;
}

function readEvent(text: string, start: number, pieces: Piece[]): number {
  let frame: Frame | undefined = { parent: undefined, depth: 0, key: "", indexes: "" };
  let offset = start + 1;
  while (frame) {
    const token = readToken(text, offset);
    if (!token) break;
    offset = token.end;
    const { key, depth }: Frame = frame;
    if (token.kind === "open") frame = { parent: frame, depth: depth + 1, key, indexes: "" };
    else if (token.kind === "close") frame = frame.parent;
    else if (token.kind === "key") frame.key = token.value;
    else if (token.kind === "string" && token.value !== "" && depth < MAX_DEPTH && !LABEL_KEY.test(key)) {
      pieces.push({ start: token.start, value: token.value, key, frame });
    } else if (token.kind === "scalar" && INDEX_KEY.test(key) && frame.indexes.length < 256) {
      const index = text.slice(token.start, token.end);
      // JSON made from protobuf leaves out an index of 0.
      if (index !== "0" && index !== "null") frame.indexes += `\n${depth} ${key}=${index}`;
    }
  }
  return offset;
}

type ByteLength = (text: string) => number;

/**
 * The byte lengths of a body's chunks once `edits` are made to its `text`. A replacement belongs to the chunk in which
 * its edit starts, and a chunk that loses all its bytes is left out.
 */
export function editedChunks(chunks: number[], text: string, edits: Edit[], byteLength: ByteLength): number[] {
  const lengths = [...chunks];
  let index = 0;
  let left = chunks[0] ?? 0;
  /** Moves to the chunk that holds the next byte. */
  const seek = () => {
    while (left <= 0 && index < chunks.length - 1) left += chunks[++index] as number;
  };
  const resize = (by: number) => {
    lengths[index] = (lengths[index] ?? 0) + by;
  };

  let measured = 0;
  for (const edit of edits) {
    left -= byteLength(text.slice(measured, edit.start));
    seek();
    resize(edit.text.length);
    for (let removed = byteLength(text.slice(edit.start, edit.end)); removed > 0; seek()) {
      const here = left > 0 ? Math.min(left, removed) : removed;
      resize(-here);
      left -= here;
      removed -= here;
    }
    measured = edit.end;
  }
  return chunks.length === 0 ? chunks : lengths.filter((length) => length > 0);
}
