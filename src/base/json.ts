/** Lenient readers for bodies from outside: a value of the wrong type reads as absent. */
export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asObjects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** For ids and names, where some servers write "" for "none". */
export function asLabel(value: unknown): string | undefined {
  return asString(value) || undefined;
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}

/** Deeper values would overflow the stack in whatever walks them, `JSON.stringify` included. */
const MAX_DEPTH = 512;
const JSON_START = /^\s*(?:[-\d"[{]|true|false|null)/;

/** Undefined when `text` is not JSON. What lies past `MAX_DEPTH` is given as its text. */
export function parseJson(text: string): unknown {
  // An exception costs a hundred times as much as this test.
  if (!JSON_START.test(text)) return undefined;
  try {
    const value = JSON.parse(text);
    return text.length > 2 * MAX_DEPTH && isDeeperThan(value, MAX_DEPTH) ? JSON.parse(withinDepth(text)) : value;
  } catch {
    return undefined;
  }
}

function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (depth === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isDeeperThan(item, depth - 1));
  for (const key in value) if (isDeeperThan((value as JsonObject)[key], depth - 1)) return true;
  return false;
}

export function withinDepth(json: string): string {
  let [result, copied, depth] = ["", 0, 0];
  for (const { 0: token, index } of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]/g)) {
    if ((token === "[" || token === "{") && ++depth === MAX_DEPTH + 1)
      [result, copied] = [result + json.slice(copied, index), index];
    if ((token === "]" || token === "}") && --depth === MAX_DEPTH)
      [result, copied] = [result + JSON.stringify(json.slice(copied, index + 1)), index + 1];
  }
  return result + json.slice(copied);
}

/** Leaves out undefined fields, so that a value equals itself after a trip through JSON. */
export function definedFields<T extends object>(fields: T): T {
  // The loop is ten times as quick, but would take this key for the prototype.
  if (Object.hasOwn(fields, "__proto__"))
    return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
  const defined = {} as T;
  for (const key in fields) if (fields[key] !== undefined) defined[key] = fields[key];
  return defined;
}

/** Adds a streamed piece of text to a field. */
export function appendText(target: JsonObject, field: string, piece: unknown): void {
  if (typeof piece === "string") target[field] = (asString(target[field]) ?? "") + piece;
}

/** Streams number their pieces. A map holds them, since an array would be as long as the largest number sent. */
export function inIndexOrder<T>(byIndex: ReadonlyMap<number, T>): T[] {
  return [...byIndex].sort(([a], [b]) => a - b).map(([, value]) => value);
}

/** Tables, and Python's dumps of objects, have null for each field that is not set. */
export function withoutNulls(fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== undefined));
}
