import { parseJson } from "../../src/base/json.js";
import { splitsPair } from "../format/delta.js";
import { around, type Edit, overlapping, shifted, withoutOverlaps } from "./edits.js";
import type { EnvValues } from "./env-values.js";
import { inLiteral, readToken, skipSpace, type Token } from "./json-tokens.js";
import type { NamedValues } from "./named-values.js";
import { locatePlaceholders, type PlaceholderAt, placeholder } from "./placeholder.js";
import { findShapes } from "./shapes.js";

/** JSON in a string in JSON, and so on. Anything deeper is scanned as plain text. */
const MAX_NESTING = 8;
/** Keys and labels repeat in every message and event, so short strings that proved clean are remembered. */
const MAX_REMEMBERED_LENGTH = 64;
const MAX_REMEMBERED = 4096;
/** An object anywhere, or an array of strings or objects that begins a line or an event. */
const JSON_START = /\{(?=\s*")|\[(?<=^(?:data: ?)?\[)(?=[\s[]{0,64}["{])/gm;

/**
 * Called after each comma, where `open` brackets are the scan's whole state. It may add the edits of text that it has
 * seen before, and returns the place to go on from.
 */
export type Shortcut = (offset: number, open: number, edits: Edit[]) => { offset: number; open: number } | undefined;

/**
 * One pass over any text. Stretches of JSON, wherever they stand, are read token by token and their strings scanned
 * decoded, so that no escape hides a secret and no edit breaks the syntax. The rest is scanned as it is.
 */
export class Scanner {
  private readonly clean = new Set<string>();

  constructor(
    private readonly env: EnvValues,
    private readonly named: NamedValues,
    private readonly patterns: RegExp[],
  ) {}

  /** `nesting` counts the strings that `text` was inside. `shortcut` applies to the first stretch of JSON. */
  find(text: string, nesting = 0, shortcut?: Shortcut): Edit[] {
    const edits = this.env.findDocuments(text);
    if (edits.length > 0) return edits;
    let at = 0;
    while (at < text.length) {
      const start = nesting < MAX_NESTING ? nextJson(text, at) : text.length;
      for (const edit of this.findInPlain(text.slice(at, start))) edits.push(shifted(edit, at));
      at = this.scanJson(text, start, nesting, edits, at === 0 ? shortcut : undefined);
    }
    return edits;
  }

  /** Adds to `edits`, and returns where the JSON ends or stops being JSON. */
  private scanJson(text: string, start: number, nesting: number, edits: Edit[], shortcut?: Shortcut): number {
    let offset = start;
    let open = 0;
    do {
      const token = readToken(text, offset);
      if (!token) break;
      offset = token.end;
      if (token.kind === "open") open++;
      else if (token.kind === "close") open--;
      else if (token.kind === "comma") ({ offset, open } = shortcut?.(offset, open, edits) ?? { offset, open });
      else for (const edit of this.findInToken(text, token, nesting)) edits.push(edit);

      const member = token.kind === "key" && this.named.member(text, token.value, token.end);
      if (member) {
        edits.push(...member.edits);
        offset = member.end;
        if (!member.whole) break;
      }
    } while (open > 0);
    return offset;
  }

  private findInToken(text: string, token: Token, nesting: number): Edit[] {
    if (token.kind === "scalar") return this.findInScalar(text, token, nesting);
    if (!("value" in token)) return [];
    const edits = this.findInValue(token.value, nesting + 1);
    return edits.length === 0 ? edits : inLiteral(text, token.start, edits);
  }

  /** Patterns leave a body's own numbers alone, but to the user a number in tool arguments is text in a string. */
  private findInScalar(text: string, { start, end }: Token, nesting: number): Edit[] {
    const scalar = text.slice(start, end);
    const hidden = this.env.placeholderFor(scalar) ?? (nesting > 0 && findPatterns(scalar, this.patterns)[0]?.text);
    return hidden ? [{ start, end, text: `"${hidden}"` }] : [];
  }

  /**
   * Only the first kind that finds something edits in this pass. Environment values go first, so that the others see
   * the same text whether a variable holds its secret or, as on replay, its placeholder.
   */
  private findInPlain(text: string): Edit[] {
    if (skipSpace(text, 0) === text.length) return [];
    let edits = this.env.find(text);
    if (edits.length === 0) edits = this.named.inText(text);
    if (edits.length === 0) edits = findShapes(text);
    if (edits.length === 0) edits = findPatterns(text, this.patterns);
    return edits;
  }

  /** The same as `find`, for a string that may well have been seen before. */
  findInValue(value: string, nesting = 0): Edit[] {
    if (value.length > MAX_REMEMBERED_LENGTH) return this.find(value, nesting);
    if (this.clean.has(value)) return [];
    const edits = this.find(value, nesting);
    if (this.clean.size >= MAX_REMEMBERED) this.clean.clear();
    // What may be JSON is left out, as its answer depends on its depth. A copy, or it would keep its whole body alive.
    if (edits.length === 0 && !/["[{]/.test(value)) this.clean.add(` ${value}`.slice(1));
    return edits;
  }
}

function nextJson(text: string, from: number): number {
  JSON_START.lastIndex = from;
  const found = JSON_START.exec(text)?.index ?? text.length;
  if (from > 0) return found;
  const first = skipSpace(text, 0);
  // `[1, "a"]` and `"a"` are JSON, where `[1] a` and `"a" he said` are prose. Only parsing tells them apart.
  const mayBeJson = first < found && ["[]", "{}", '""'].includes(text.charAt(first) + text.trimEnd().slice(-1));
  return mayBeJson && parseJson(text) !== undefined ? first : found;
}

const NAME = "PATTERN";

/** The matches of the user's own patterns, less any placeholders that they cover. */
function findPatterns(text: string, patterns: RegExp[]): Edit[] {
  if (patterns.length === 0) return [];
  const present = locatePlaceholders(text);
  const matches = withoutOverlaps(patterns.flatMap((pattern) => matchesOf(pattern, text, present)));
  return matches.flatMap((match) => around(match, present));
}

function matchesOf(pattern: RegExp, text: string, present: PlaceholderAt[]): Edit[] {
  const matches: Edit[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const start = match.index - (splitsPair(text, match.index) ? 1 : 0);
    const end = pattern.lastIndex + (splitsPair(text, pattern.lastIndex) ? 1 : 0);
    const covered = overlapping(present, { start, end });
    const first = covered[0];
    const last = covered.at(-1);
    // A match that exists only thanks to a placeholder's letters would eat further into the text on every pass.
    if (match[0] === "") pattern.lastIndex = end + (splitsPair(text, end + 1) ? 2 : 1);
    else if (first && first.start <= start) pattern.lastIndex = first.end;
    else if (last?.name === NAME && last.end > end) pattern.lastIndex = last.end;
    else matches.push({ start, end, text: placeholder(NAME) });
  }
  return matches;
}
