import type { Attributes } from "../../exporters/span.js";
import { addTo } from "../base/groups.js";
import { asLabel, asNumber, inIndexOrder, isObject, type JsonObject, parseJson } from "../base/json.js";

/** The first of `keys` that holds text. */
export function firstText(attributes: JsonObject, ...keys: string[]): string | undefined {
  return keys.map((key) => asLabel(attributes[key])).find((text) => text !== undefined);
}

/** The first of `keys` that holds a number. Some exporters write numbers as text. */
export function firstNumber(attributes: JsonObject, ...keys: string[]): number | undefined {
  const numberOf = (value: unknown) => asNumber(typeof value === "string" ? parseJson(value) : value);
  return keys.map((key) => numberOf(attributes[key])).find((number) => number !== undefined);
}

/** Spans hold structured values as JSON text, and log records hold them as they are. Other text stays text. */
export function structured(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const parsed = parseJson(value);
  return parsed === undefined ? value : parsed;
}

export function hasKey(attributes: Attributes, pattern: RegExp): boolean {
  return Object.keys(attributes).some((key) => pattern.test(key));
}

/** The items of a flattened list, in order: `prefix.0.a.b` gives the key `a.b` of the first. */
export function flattenedList(attributes: JsonObject, prefix: string): JsonObject[] {
  const items = new Map<number, [string, unknown][]>();
  for (const key of Object.keys(attributes)) {
    const match = key.startsWith(`${prefix}.`) && /^(\d+)\.(.+)$/.exec(key.slice(prefix.length + 1));
    if (match) addTo(items, Number(match[1]), [match[2] as string, attributes[key]]);
  }
  return inIndexOrder(items).map((entries) => Object.fromEntries(entries));
}

/** Whether a value is a list of objects that each have one of `keys`. */
export function isListWith(value: unknown, ...keys: string[]): value is JsonObject[] {
  const fits = (item: unknown) => isObject(item) && keys.some((key) => key in item);
  return Array.isArray(value) && value.length > 0 && value.every(fits);
}

/** What is inside an object that has only one of `keys`. Any other value stays as it is. */
export function unwrapped(value: unknown, ...keys: string[]): unknown {
  const [[key = "", inner] = [], ...more] = isObject(value) ? Object.entries(value) : [];
  return more.length === 0 && keys.includes(key) ? inner : value;
}
