import { isObject, type JsonObject, parseJson } from "../base/json.js";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const HELD_INTEGER = /\{"\\u0000integer":"(-?\d+)"\}/g;

/**
 * Lets `change` alter a JSON object in place. Integers too large for a double, such as ids in a tool's arguments, keep
 * their digits, and text that was not changed keeps its layout. Undefined when the text is not a JSON object.
 */
export function rewriteJson(text: string, change: (value: JsonObject) => void): string | undefined {
  const value = parseJson(/\d{16}/.test(text) ? text.replace(STRING_OR_NUMBER, holdLargeInteger) : text);
  if (!isObject(value)) return undefined;
  const before = JSON.stringify(value);
  change(value);
  const after = JSON.stringify(value);
  return after === before ? text : after.replace(HELD_INTEGER, "$1");
}

function holdLargeInteger(token: string): string {
  const isLarge = /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return isLarge ? `{"\\u0000integer":"${token}"}` : token;
}
