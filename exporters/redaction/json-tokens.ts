import { parseJson } from "../../src/base/json.js";
import type { Edit, Range } from "./edits.js";

export type Token = Range &
  ({ kind: "open" | "close" | "comma" | "colon" | "scalar" } | { kind: "key" | "string"; value: string });

const PUNCTUATION = { "{": "open", "[": "open", "}": "close", "]": "close", ",": "comma", ":": "colon" } as const;
const SCALAR = /(?:-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)(?=[ \t\r\n]*(?:[,\]}]|$))/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON allows none inside a string
const NEEDS_PARSING = /[\\\x00-\x1f]/;
const isSpace = (code: number) => code === 32 || code === 10 || code === 13 || code === 9;

/**
 * The JSON token at or after `from`, or nothing where the text stops being JSON. A token that is returned depends on no
 * text before `from` or beyond the punctuation that follows it.
 */
export function readToken(text: string, from: number): Token | undefined {
  const start = skipSpace(text, from);
  const first = text.charAt(start);
  if (first === '"') return readString(text, start);
  const kind = PUNCTUATION[first as keyof typeof PUNCTUATION];
  if (kind) return { kind, start, end: start + 1 };
  SCALAR.lastIndex = start;
  return SCALAR.test(text) ? { kind: "scalar", start, end: SCALAR.lastIndex } : undefined;
}

export function skipSpace(text: string, from: number): number {
  let at = from;
  while (isSpace(text.charCodeAt(at))) at++;
  return at;
}

/** The offset of the quote that closes the string opened at `start`, or -1. */
export function closingQuote(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return -1;
}

/** Carries edits of a string's value over to its literal, which starts at `literalStart`. No escape is ever split. */
export function inLiteral(text: string, literalStart: number, edits: Edit[]): Edit[] {
  let raw = literalStart + 1;
  let decoded = 0;
  const advanceTo = (offset: number) => {
    for (; decoded < offset; decoded++) {
      if (text[raw] !== "\\") raw += 1;
      else raw += text[raw + 1] === "u" ? 6 : 2;
    }
    return raw;
  };
  return edits.map((edit) => ({
    start: advanceTo(edit.start),
    end: advanceTo(edit.end),
    text: JSON.stringify(edit.text).slice(1, -1),
  }));
}

/** A string that was cut short, or is not followed by JSON, ends at its quote or else with its line. */
export function brokenStringEnd(text: string, start: number): number {
  const quote = closingQuote(text, start);
  const content = text.slice(start, quote < 0 ? text.length : quote);
  const lineEnd = content.search(/[\r\n]/);
  return start + (lineEnd < 0 ? content.length : lineEnd);
}

/** The end of the object or array opened just before `from`, or of as much of it as is JSON. */
export function containerEnd(text: string, from: number): { end: number; whole: boolean } {
  let end = from;
  for (let open = 1; open > 0; ) {
    const token = readToken(text, end);
    if (!token) {
      const rest = skipSpace(text, end);
      return { end: text[rest] === '"' ? brokenStringEnd(text, rest) : end, whole: false };
    }
    if (token.kind === "open") open++;
    if (token.kind === "close") open--;
    end = token.end;
  }
  return { end, whole: true };
}

function readString(text: string, start: number): Token | undefined {
  const end = closingQuote(text, start) + 1;
  if (end === 0) return undefined;
  const next = text.charAt(skipSpace(text, end));
  if (next !== "" && !":,]}".includes(next)) return undefined;
  const kind = next === ":" ? "key" : "string";
  const content = text.slice(start + 1, end - 1);
  const value = NEEDS_PARSING.test(content) ? parseJson(text.slice(start, end)) : content;
  return typeof value === "string" ? { kind, start, end, value } : undefined;
}
