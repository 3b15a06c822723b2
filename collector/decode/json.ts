/** Splits text into JSON documents, and parses each within limits on its size and depth. */
import { closingQuote } from "../../exporters/redaction/json-tokens.js";
import { messageOf } from "../../src/base/errors.js";
import { BadOtlp, tooManyValues } from "./fields.js";

const MAX_DEPTH = 256;
/** A string's start, a bracket, a comma, or an integer that a double might round. */
const TOKEN = /["{}[\],]|(?<![\d.eE+-])-?\d{16,20}(?![\d.eE])/g;
const SNAKE_CASE_KEY = /"[a-z]{1,16}(?:_[a-z]{1,16}){1,4}"(?=\s*:)/y;
const NOT_BLANK = /\S/g;

type UseDocument = (document: unknown, asWritten: () => unknown) => void;

/**
 * Calls `use` with each JSON object or array in a text, as OTLP wants it: with keys in camel case and long integers as
 * strings. `asWritten` is for other formats, whose keys and numbers may be a user's own.
 */
export function eachJsonDocument(text: string, maxValues: number, use: UseDocument): void {
  NOT_BLANK.lastIndex = 0;
  for (let first = NOT_BLANK.exec(text); first; first = NOT_BLANK.exec(text)) {
    const { index } = first;
    const line = () => lineAt(text, index);
    try {
      if (!"{[".includes(first[0])) throw new BadOtlp("a JSON object was expected");
      const { source, end } = scan(text, index, maxValues);
      use(parse(source, line), () => parse(text.slice(index, end), line));
      NOT_BLANK.lastIndex = end;
    } catch (error) {
      if (error instanceof BadOtlp) error.line ??= line();
      throw error;
    }
  }
}

/** Finds where a document ends, checks its size before it is parsed, and rewrites snake_case keys and long integers. */
function scan(text: string, start: number, maxValues: number): { source: string; end: number } {
  let source = "";
  let copied = start;
  let at = start;
  let depth = 0;
  let values = 0;
  const respell = (from: number, spelling: string) => {
    source += text.slice(copied, from) + spelling;
    copied = at;
  };
  do {
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(text);
    at = token ? TOKEN.lastIndex : text.length;
    if (!token) break;
    const { 0: found, index } = token;
    if (found === '"') {
      at = closingQuote(text, index) + 1 || text.length;
      SNAKE_CASE_KEY.lastIndex = index;
      if (SNAKE_CASE_KEY.test(text)) respell(index, camelCase(text.slice(index, at)));
    } else if (found === "}" || found === "]") depth--;
    else if (found.length > 1) respell(index, `"${found}"`);
    else if (++values > maxValues) throw tooManyValues(maxValues);
    else if (found !== "," && ++depth > MAX_DEPTH) throw new BadOtlp("its values are nested too deeply");
  } while (depth > 0);
  return { source: source + text.slice(copied, at), end: at };
}

/** The keys of OTLP are all its own: a user's names are the values of `key` fields. */
export function camelCase(key: string): string {
  return key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

function parse(source: string, firstLine: () => number): unknown {
  try {
    return JSON.parse(source);
  } catch (error) {
    const { cause, offset } = syntaxFault(messageOf(error), source);
    const first = firstLine();
    const line = first + lineAt(source, offset) - 1;
    // In JSON Lines, a line that was cut short shows only on the next.
    const subject = line === first ? "it" : `the document that begins on line ${first}`;
    throw Object.assign(new BadOtlp(`${subject} is not valid JSON (${cause})`), { line });
  }
}

/** V8 gives a position, or else quotes ten characters on each side. We do not repeat those: they may be a secret. */
function syntaxFault(message: string, source: string): { cause: string; offset: number } {
  const end = source.trimEnd().length;
  const [, token, cut, excerpt] = /^(Unexpected token '.+?'), (\.{3})?"(.*)"/s.exec(message) ?? [];
  if (token && excerpt) return { cause: token, offset: cut ? source.indexOf(excerpt) + 10 : 0 };
  const [, cause = "", position = end] = /^(.*?)(?: in JSON)? at position (\d+)/.exec(message) ?? [];
  return Number(position) < end ? { cause, offset: Number(position) } : { cause: "it is cut short", offset: end };
}

function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
