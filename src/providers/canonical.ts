/** Helpers for `WireApi.canonical`. They never look inside a schema or a tool's arguments, where `null` has a meaning. */
import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject } from "../base/json.js";

/** `object` without the fields that are null, an empty list, or what the API takes them to be when they are absent. */
export function withoutDefaults(object: JsonObject, defaults: JsonObject = {}): JsonObject {
  const isDefault = ([key, value]: [string, unknown]) =>
    value === null || [[], defaults[key]].some((absent) => isDeepStrictEqual(value, absent));
  return Object.fromEntries(Object.entries(object).filter((entry) => !isDefault(entry)));
}

/** Applies `change` to each object in a list. Anything else stays as it is. */
export function eachObject(list: unknown, change: (item: JsonObject) => JsonObject): unknown {
  return Array.isArray(list) ? list.map((item) => (isObject(item) ? change(item) : item)) : list;
}

/** A message's content, with a lone text part written as its text, and no text at all as null. */
export function plainContent(content: unknown, part: (part: JsonObject) => JsonObject = withoutDefaults): unknown {
  const parts = eachObject(content ?? null, part);
  const [only, other] = Array.isArray(parts) ? parts : [];
  const isText = isObject(only) && !other && /text$/.test(String(only.type)) && Object.keys(only).length === 2;
  return (isText ? only.text : parts) || null;
}

/** A tool without the name of its schema's dialect, which changes with the schema library. */
export function withoutDialect(tool: JsonObject, key: string): JsonObject {
  const schema = tool[key];
  if (!isObject(schema)) return tool;
  const { $schema: _, ...rest } = schema;
  return { ...tool, [key]: rest };
}
