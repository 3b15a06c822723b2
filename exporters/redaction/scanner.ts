import { isUtf8 } from "node:buffer";
import { parseJson } from "../../src/base/json.js";
import type { BareValues } from "./bare-values.js";
import { type Edit, settle, shifted } from "./edits.js";
import { inLiteral, readToken, skipSpace, type Token } from "./json-tokens.js";
import type { KnownValues } from "./known-values.js";
import { NameInForce } from "./name-in-force.js";
import type { NamedValues } from "./named-values.js";

/** A whole string of base64, or a data URL. Its first characters tell text from an image without decoding the rest. */
const BASE64_START = /^(data:[\w/+.;=-]{0,128};base64,)?([A-Za-z0-9+/]{16,60})(?![^A-Za-z0-9+/=\r\n])/;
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
    private readonly known: KnownValues,
    private readonly named: NamedValues,
    private readonly bare: BareValues,
  ) {}

  /** `nesting` counts the strings that `text` was inside. `shortcut` applies to the first stretch of JSON. */
  find(text: string, nesting = 0, shortcut?: Shortcut): Edit[] {
    const edits = this.known.findDocuments(text);
    if (edits.length > 0) return edits;
    let at = 0;
    while (at < text.length) {
      const start = nesting < MAX_NESTING ? nextJson(text, at) : text.length;
      for (const edit of this.findInPlain(text.slice(at, start))) edits.push(shifted(edit, at));
      at = this.scanJson(text, start, nesting, edits, at === 0 ? shortcut : undefined);
    }
    return edits.length === 0 && nesting < MAX_NESTING ? this.findInBase64(text, nesting) : edits;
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

  /** Call it when a string that was clean may hold a secret after all. */
  forget(secret: string): void {
    if (secret.length > MAX_REMEMBERED_LENGTH) return;
    for (const value of this.clean) if (value.includes(secret)) this.clean.delete(value);
  }

  /** Adds to `edits`, and returns where the JSON ends or stops being JSON. */
  private scanJson(text: string, start: number, nesting: number, edits: Edit[], shortcut?: Shortcut): number {
    const name = new NameInForce(this.named);
    let offset = start;
    let open = 0;
    do {
      const token = readToken(text, offset);
      if (!token) break;
      offset = token.end;
      const byName = name.next(text, token);
      if (token.kind === "open") open++;
      else if (token.kind === "close") open--;
      else if (token.kind !== "comma")
        for (const edit of byName ?? this.findInToken(text, token, nesting)) edits.push(edit);
      else if (!name.isSet) ({ offset, open } = shortcut?.(offset, open, edits) ?? { offset, open });

      const member = token.kind === "key" && this.named.member(text, token.value, token.end);
      if (member) {
        edits.push(...member.edits);
        offset = member.end;
        name.clear();
        if (!member.whole) break;
      }
    } while (open > 0);
    return offset;
  }

  private findInToken(text: string, token: Token, nesting: number): Edit[] {
    if (token.kind === "scalar") {
      // Patterns leave a body's own numbers alone, but to the user a number in tool arguments is text in a string.
      const hidden = this.bare.number(text.slice(token.start, token.end), nesting > 0);
      return hidden ? [{ start: token.start, end: token.end, text: `"${hidden}"` }] : [];
    }
    if (!("value" in token)) return [];
    const edits = this.findInValue(token.value, nesting + 1);
    return edits.length === 0 ? edits : inLiteral(text, token.start, edits);
  }

  /**
   * Only the first kind that finds something edits in this pass. Known values go first, so that the others see the same
   * text whether the agent holds a secret or, as on replay, its placeholder.
   */
  private findInPlain(text: string): Edit[] {
    if (skipSpace(text, 0) === text.length) return [];
    let edits = this.known.find(text);
    if (edits.length === 0) edits = this.named.inText(text);
    return edits.length === 0 ? this.bare.find(text) : edits;
  }

  /** Text that travels as base64, as a file from a code host does, is redacted and encoded again. */
  private findInBase64(text: string, nesting: number): Edit[] {
    const [, prefix = "", first] = BASE64_START.exec(text) ?? [];
    if (!first || /\0|\ufffd./s.test(Buffer.from(first, "base64").toString())) return [];
    const encoded = text.slice(prefix.length).replace(/[\r\n]/g, "");
    const bytes = Buffer.from(encoded, "base64");
    if (!isUtf8(bytes) || bytes.toString("base64") !== encoded) return [];
    const decoded = bytes.toString();
    const redacted = settle(decoded, (part) => this.find(part, nesting + 1));
    return redacted === decoded
      ? []
      : [{ start: prefix.length, end: text.length, text: Buffer.from(redacted).toString("base64") }];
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
