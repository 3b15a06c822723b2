import { types } from "node:util";
import type { Serializer } from "./serializer.js";

const TYPED_ARRAYS = {
  Uint8Array,
  Uint8ClampedArray,
  Int8Array,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
  DataView,
};

function serializer<Value, Stored>(
  name: string,
  test: (value: unknown) => boolean,
  serialize: (value: Value) => Stored,
  deserialize: (stored: Stored) => Value,
): Serializer<Value, Stored> {
  return { name, test, serialize, deserialize };
}

const toBase64 = (view: ArrayBufferView) =>
  Buffer.from(view.buffer, view.byteOffset, view.byteLength).toString("base64");
const fromBase64 = (text: string) => new Uint8Array(Buffer.from(text, "base64")).buffer;
const tagOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

/** Tests go by `util.types` or the tag where they can, which also hold for values from another realm, as under Jest. */
export const BUILT_IN_SERIALIZERS: Serializer[] = [
  serializer(
    "undefined",
    (value) => value === undefined,
    () => null,
    () => undefined,
  ),
  serializer(
    "bigint",
    (value) => typeof value === "bigint",
    String,
    (text: string) => BigInt(text),
  ),
  serializer(
    "number",
    (value) => typeof value === "number",
    (value: number) => (Object.is(value, -0) ? "-0" : String(value)),
    Number,
  ),
  serializer(
    "Date",
    types.isDate,
    (date: Date) => date.toJSON() ?? "invalid",
    (text: string) => new Date(text),
  ),
  serializer(
    "Map",
    types.isMap,
    (map: Map<unknown, unknown>) => [...map],
    (entries) => new Map(entries),
  ),
  serializer(
    "Set",
    types.isSet,
    (set: Set<unknown>) => [...set],
    (items) => new Set(items),
  ),
  serializer(
    "RegExp",
    types.isRegExp,
    ({ source, flags }: RegExp) => ({ source, flags }),
    ({ source, flags }) => new RegExp(source, flags),
  ),
  serializer(
    "URL",
    (value) => value instanceof URL,
    String,
    (text: string) => new URL(text),
  ),
  serializer("Buffer", Buffer.isBuffer, toBase64, (text) => Buffer.from(text, "base64")),
  serializer("ArrayBuffer", types.isArrayBuffer, (buffer: ArrayBuffer) => toBase64(new Uint8Array(buffer)), fromBase64),
  ...Object.entries(TYPED_ARRAYS).map(([name, View]) =>
    serializer(
      name,
      (value) => ArrayBuffer.isView(value) && tagOf(value) === name,
      toBase64,
      (text) => new (View as new (buffer: ArrayBuffer) => ArrayBufferView)(fromBase64(text)),
    ),
  ),
];
