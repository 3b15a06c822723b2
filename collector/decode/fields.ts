/** Typed readers for the fields of an OTLP message, which may come from `JSON.parse` or from protobufjs. */
import type { Attributes, AttributeValue, UnixNanos } from "../../exporters/span.js";
import { isObject, type JsonObject } from "../../src/base/json.js";

interface Long {
  low: number;
  high: number;
  unsigned: boolean;
}

const EMPTY: JsonObject = {};

export function message(fields: JsonObject, key: string): JsonObject {
  const value = fields[key] ?? EMPTY;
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
  if (!isLong(value)) throw wrongType(key, "a whole number");
  return (BigInt(value.unsigned ? value.high >>> 0 : value.high) << 32n) + BigInt(value.low >>> 0);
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
  if (hex === undefined) return undefined;
  if (/^0*$/.test(hex)) return "";
  return hex.length === bytes * 2 ? hex : undefined;
}

export function attributes(fields: JsonObject, key = "attributes"): Attributes & Record<string, AttributeValue> {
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
        return boolean(content);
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

function boolean(content: unknown): boolean {
  if (content === true || content === "true") return true;
  if (content === false || content === "false") return false;
  throw wrongType("boolValue", "true or false");
}

function double(content: unknown): number | string {
  const number = typeof content === "string" ? Number(content) : content;
  if (typeof number !== "number" || (typeof content === "string" && Number.isNaN(number) && content !== "NaN")) {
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

function isLong(value: unknown): value is Long {
  return isObject(value) && Number.isInteger(value.low) && Number.isInteger(value.high);
}

/** Input that is not OTLP, or is too much of it. The message completes "cannot be read: …". */
export class BadOtlp extends Error {
  readonly tooLarge: boolean;
  /** Counts from 1. Only JSON has lines. */
  readonly line: number | undefined;

  constructor(message: string, { tooLarge = false, line }: { tooLarge?: boolean; line?: number } = {}) {
    super(message);
    this.tooLarge = tooLarge;
    this.line = line;
  }
}

/** An empty message is two bytes on the wire and a hundred in memory, so a limit on bytes is not enough. */
export function tooManyValues(limit: number): BadOtlp {
  return new BadOtlp(`it holds more than ${limit.toLocaleString("en")} values`, { tooLarge: true });
}
