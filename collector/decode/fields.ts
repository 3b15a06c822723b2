import type { UnixNanos } from "../../exporters/span.js";
import { BadOtlp } from "./bad-otlp.js";

/** A message from JSON.parse or from protobufjs. The readers here take either's spelling of a field. */
export type Fields = Record<string, unknown>;

interface Long {
  low: number;
  high: number;
  unsigned: boolean;
}

const EMPTY: Fields = {};

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function message(fields: Fields, key: string): Fields {
  const value = fields[key] ?? EMPTY;
  if (!isFields(value)) throw wrongType(key, "an object");
  return value;
}

export function messages(fields: Fields, key: string): Fields[] {
  const value = fields[key] ?? [];
  if (!Array.isArray(value) || !value.every(isFields)) throw wrongType(key, "a list of objects");
  return value;
}

export function text(fields: Fields, key: string): string {
  const value = fields[key] ?? "";
  if (typeof value !== "string") throw wrongType(key, "a string");
  return value;
}

export function integer(fields: Fields, key: string): bigint {
  const value = fields[key] ?? 0;
  if (Number.isInteger(value)) return BigInt(value as number);
  if (typeof value === "string" && /^-?\d{1,20}$/.test(value)) return BigInt(value);
  if (!isLong(value)) throw wrongType(key, "a whole number");
  return (BigInt(value.unsigned ? value.high >>> 0 : value.high) << 32n) + BigInt(value.low >>> 0);
}

export function nanos(fields: Fields, key: string): UnixNanos {
  const value = integer(fields, key);
  if (value < 0n || value >= 2n ** 64n) throw wrongType(key, "a time in nanoseconds since 1970");
  return String(value);
}

/** `names` are in the order of their numbers, and may come with a prefix, as in `SPAN_KIND_CLIENT`. */
export function enumeration(fields: Fields, key: string, names: string[]): number {
  const value = fields[key];
  if (typeof value !== "string" || /^\d+$/.test(value)) return Number(integer(fields, key));
  return Math.max(0, names.indexOf(value.slice(value.lastIndexOf("_") + 1).toUpperCase()));
}

/** Lower-case hex. Empty when the id is absent or all zeros, and nothing when it is not an id of this size. */
export function id(fields: Fields, key: string, bytes: number): string | undefined {
  const hex = hexOf(fields[key] ?? "", bytes);
  if (hex === undefined) return undefined;
  if (/^0*$/.test(hex)) return "";
  return hex.length === bytes * 2 ? hex : undefined;
}

export function wrongType(key: string, expected: string): BadOtlp {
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
  return isFields(value) && Number.isInteger(value.low) && Number.isInteger(value.high);
}
