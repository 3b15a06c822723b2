/** Typed readers for the fields of an OTLP message, which may come from `JSON.parse` or from protobufjs. */
import type { AttributeValue, UnixNanos } from "../../exporters/span.js";
import { isObject, type JsonObject } from "../../src/base/json.js";
import { grouped } from "../../src/base/quantities.js";

/** Input that is not OTLP, or is too much of it. The message completes "cannot be read: …". */
export class BadOtlp extends Error {
  /** In a JSON file, the line on which the bad document begins. */
  line?: number;
}

export class TooMuchOtlp extends BadOtlp {}

/** An empty message is two bytes on the wire and a hundred in memory, so a limit on bytes is not enough. */
export function tooManyValues(limit: number): BadOtlp {
  return new TooMuchOtlp(`it holds more than ${grouped(limit)} values`);
}

export function message(fields: JsonObject, key: string): JsonObject {
  const value = fields[key] ?? {};
  if (!isObject(value)) throw wrongType(key, "an object");
  return value;
}

export function messages(fields: JsonObject, key: string): JsonObject[] {
  const value = fields[key] ?? [];
  if (!Array.isArray(value) || !value.every(isObject)) throw wrongType(key, "a list of objects");
  return value;
}

export function text(fields: JsonObject, key: string): string {
  const value = fields[key] ?? "";
  if (typeof value !== "string") throw wrongType(key, "a string");
  return value;
}

export function integer(fields: JsonObject, key: string): bigint {
  const value = fields[key] ?? 0;
  if (Number.isInteger(value)) return BigInt(value as number);
  if (typeof value === "string" && /^-?\d{1,20}$/.test(value)) return BigInt(value);
  // What is left is protobufjs's Long, which is two halves of 32 bits.
  const { low, high, unsigned } = value as { low: number; high: number; unsigned: boolean };
  if (!Number.isInteger(low) || !Number.isInteger(high)) throw wrongType(key, "a whole number");
  return (BigInt(unsigned ? high >>> 0 : high) << 32n) + BigInt(low >>> 0);
}

export function nanos(fields: JsonObject, key: string): UnixNanos {
  const value = integer(fields, key);
  if (value < 0n || value >= 2n ** 64n) throw wrongType(key, "a time in nanoseconds since 1970");
  return String(value);
}

/** `names` are in the order of their numbers, and may come with a prefix, as in `SPAN_KIND_CLIENT`. */
export function enumeration(fields: JsonObject, key: string, names: string[]): number {
  const value = fields[key];
  if (typeof value !== "string" || /^\d+$/.test(value)) return Number(integer(fields, key));
  return Math.max(0, names.indexOf(value.slice(value.lastIndexOf("_") + 1).toUpperCase()));
}

/** Lower-case hex. Empty when the id is absent or all zeros, and undefined when it is not an id of this size. */
export function id(fields: JsonObject, key: string, bytes: number): string | undefined {
  const hex = hexOf(fields[key] ?? "", bytes);
  if (hex !== undefined && /^0*$/.test(hex)) return "";
  return hex?.length === bytes * 2 ? hex : undefined;
}

export function attributes(fields: JsonObject, key = "attributes"): Record<string, AttributeValue> {
  let result: Record<string, AttributeValue> = {};
  for (const pair of messages(fields, key)) {
    const name = text(pair, "key");
    const value = anyValue(message(pair, "value"));
    // Assignment would lose this one.
    if (name === "__proto__") result = { ...result, [name]: value };
    else result[name] = value;
  }
  return result;
}

/** What JSON cannot hold becomes a string: bytes in base64, integers beyond 2^53 in decimal, NaN and the infinities. */
export function anyValue(value: JsonObject): AttributeValue {
  for (const key of Object.keys(value)) {
    const content = value[key];
    if (content === null) continue;
    switch (key) {
      case "stringValue":
        return text(value, key);
      case "boolValue":
        if (![true, false, "true", "false"].includes(content as string)) throw wrongType(key, "true or false");
        return String(content) === "true";
      case "intValue": {
        const exact = integer(value, key);
        return Number.isSafeInteger(Number(exact)) ? Number(exact) : String(exact);
      }
      case "doubleValue":
        return double(content);
      case "arrayValue":
        return messages(message(value, key), "values").map(anyValue);
      case "kvlistValue":
        return attributes(message(value, key), "values");
      case "bytesValue":
        return Buffer.isBuffer(content) ? content.toString("base64") : text(value, key);
    }
  }
  return null;
}

function double(content: unknown): number | string {
  const number = typeof content === "string" ? Number(content) : content;
  if (typeof number !== "number" || (Number.isNaN(number) && String(content) !== "NaN")) {
    throw wrongType("doubleValue", "a number");
  }
  return Number.isFinite(number) ? number : String(number);
}

function wrongType(key: string, expected: string): BadOtlp {
  return new BadOtlp(`"${key}" must be ${expected}`);
}

function hexOf(value: unknown, bytes: number): string | undefined {
  if (Buffer.isBuffer(value)) return value.toString("hex");
  // This is how protobufjs gives bytes that were not sent.
  if (Array.isArray(value) && value.length === 0) return "";
  if (typeof value !== "string") return undefined;
  if (value.length === bytes * 2 && /^[0-9a-f]+$/i.test(value)) return value.toLowerCase();
  // OTLP asks for hex, but every generic protobuf-to-JSON printer writes base64.
  return /^[\w+/-]*={0,2}$/.test(value) ? Buffer.from(value, "base64").toString("hex") : undefined;
}
