import { asObject, isObject } from "../../base/json.js";
import { TAG } from "./serializer.js";

const MAX_DEPTH = 200;
const BYTES = /^(Buffer|ArrayBuffer|DataView|\w+\d+(Clamped)?Array)$/;

/**
 * An encoded value for people to read: JSON where it is JSON, and else as in `Date("…")`, `12n` or `Map([…])`. It is
 * not decoded, so it needs none of the user's serializers. With `indent`, each member has a line of its own.
 */
export function describeValue(stored: unknown, indent = "", depth = 0): string {
  if (depth > MAX_DEPTH) return "…";
  const inner = (item: unknown) => describeValue(item, indent, depth + 1);
  if (Array.isArray(stored)) return enclose("[", stored.map(inner), "]", indent);
  if (!isObject(stored)) return JSON.stringify(stored) ?? "undefined";
  const members = (entries: unknown[][]) => {
    const described = entries.map(([key, item]) => `${JSON.stringify(key)}:${indent && " "}${inner(item)}`);
    return enclose("{", described, "}", indent);
  };
  const { [TAG]: tag, value } = stored;
  if (typeof tag !== "string") return members(Object.entries(stored));

  if (tag === "undefined") return tag;
  if (tag === "object" && Array.isArray(value)) return members(value.filter(Array.isArray));
  if (typeof value === "string") {
    if (tag === "bigint") return `${value}n`;
    if (tag === "number") return value;
    if (BYTES.test(tag)) return `${tag}(${Buffer.byteLength(value, "base64")} bytes)`;
  }
  if (tag === "Error") {
    const { name, message, hidden, fields } = asObject(value);
    const extra = Object.entries({ ...asObject(hidden), ...asObject(fields) });
    return `${typeof name === "string" ? name : tag}(${inner(message)})${extra.length > 0 ? ` ${members(extra)}` : ""}`;
  }
  return `${tag}(${describeValue(value, "", depth + 1)})`;
}

function enclose(open: string, items: string[], close: string, indent: string): string {
  if (!indent || items.length === 0) return open + items.join(",") + close;
  return `${open}\n${indent}${items.join(",\n").replaceAll("\n", `\n${indent}`)}\n${close}`;
}
