import { isObject, parseJson, withinDepth } from "./json.js";

/** Where two values first differ. A side that lacks the path is `undefined`. */
export interface JsonDifference {
  path: JsonPath;
  expected: unknown;
  actual: unknown;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Like `JSON.parse`, but integers too large for a double become BigInts: else two different ids could compare equal. */
export function parseExactJson(text: string): unknown {
  const value = parseJson(text);
  if (value === undefined || !/[:,[]\s*-?\d{16}/.test(text)) return value;
  const marked = withinDepth(text).replace(STRING_OR_NUMBER, (token) => {
    const unsafe = /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
    return unsafe ? `{"\\u0000bigint":"${token}"}` : token;
  });
  return JSON.parse(marked, (_, item) => (typeof item?.["\0bigint"] === "string" ? BigInt(item["\0bigint"]) : item));
}

/** The order of keys does not count. `tolerates` is asked about each difference, and may let it pass. */
export function firstDifference(
  expected: unknown,
  actual: unknown,
  tolerates: (difference: JsonDifference) => boolean = () => false,
  path: JsonPath = [],
): JsonDifference | undefined {
  if (expected === actual) return undefined;
  const keys = childKeys(expected, actual);
  if (!keys) return tolerates({ path, expected, actual }) ? undefined : { path, expected, actual };
  for (const key of keys) {
    const difference = firstDifference(child(expected, key), child(actual, key), tolerates, [...path, key]);
    if (difference) return difference;
  }
  return undefined;
}

function childKeys(a: unknown, b: unknown): Iterable<string | number> | undefined {
  if (Array.isArray(a) && Array.isArray(b)) return (a.length > b.length ? a : b).keys();
  if (isObject(a) && isObject(b)) return new Set([...Object.keys(a), ...Object.keys(b)]);
  return undefined;
}

function child(parent: unknown, key: string | number): unknown {
  return Object.hasOwn(parent as object, key) ? Reflect.get(parent as object, key) : undefined;
}

/** Object keys and array indexes, from the root. */
export type JsonPath = (string | number)[];

/** As in `$.messages[0].content`. */
export function formatPath(path: JsonPath): string {
  const parts = path.map((part) => {
    if (typeof part === "number") return `[${part}]`;
    return /^[A-Za-z_$][\w$]*$/.test(part) ? `.${part}` : `[${JSON.stringify(part)}]`;
  });
  return `$${parts.join("")}`;
}
