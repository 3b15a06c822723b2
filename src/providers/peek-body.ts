/** Finds fields in a large JSON body without parsing it. */
import { asLabel, asObject, parseJson } from "../base/json.js";

/** How much of each end of a body is scanned before the whole is parsed. */
const EDGE_CHARS = 1024;

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const SCALAR_FIELD = String.raw`${STRING}\s*:\s*(?:${STRING}|[\w.+-]+)`;
const MODEL_FIELD = String.raw`"model"\s*:\s*(${STRING})`;
const MODEL_AT_START = new RegExp(String.raw`^\s*\{\s*(?:${SCALAR_FIELD}\s*,\s*)*?${MODEL_FIELD}`);
// The quote before `model` follows a comma or a brace, so it is not escaped, and a closing quote is never followed by
// a letter: it opens a key. Only scalars lie between it and the last brace, so that key is at the top level.
const MODEL_AT_END = new RegExp(String.raw`[,{]\s*${MODEL_FIELD}(?:\s*,\s*${SCALAR_FIELD})*\s*\}\s*$`);

/**
 * The top-level `model` of a JSON body. Agents resend megabytes of history on every call, and SDKs nearly always put
 * the model near one end. A body that is read from an end is not checked for being JSON, nor for a repeated key.
 */
export function peekModel(body: string): string | undefined {
  const match = MODEL_AT_START.exec(body.slice(0, EDGE_CHARS)) ?? MODEL_AT_END.exec(body.slice(-EDGE_CHARS));
  const literal = match?.[1];
  return asLabel(literal === undefined ? asObject(parseJson(body)).model : parseJson(literal));
}

/** A test for whether a JSON body has one of `keys` at any depth. It stops at the first, and parses nothing. */
export function keyFinder(...keys: string[]): (body: string) => boolean {
  const pattern = new RegExp(String.raw`[,{]\s*"(?:${keys.join("|")})"\s*:`);
  return (body) => pattern.test(body);
}
