import { isUtf8 } from "node:buffer";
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

type StoredBytes = string | { utf8: string };

/** Bytes that are text are kept as text, where redaction can read them. Any others are base64. */
function storeBytes(view: ArrayBufferView): StoredBytes {
  const bytes = Buffer.from(view.buffer, view.byteOffset, view.byteLength);
  const isText = !("BYTES_PER_ELEMENT" in view && view.BYTES_PER_ELEMENT !== 1) && isUtf8(bytes) && !bytes.includes(0);
  return isText ? { utf8: bytes.toString() } : bytes.toString("base64");
}

const toBuffer = (stored: StoredBytes) =>
  typeof stored === "string" ? Buffer.from(stored, "base64") : Buffer.from(stored.utf8);
const toArrayBuffer = (stored: StoredBytes) => new Uint8Array(toBuffer(stored)).buffer;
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
  serializer("Buffer", Buffer.isBuffer, storeBytes, toBuffer),
  serializer(
    "ArrayBuffer",
    types.isArrayBuffer,
    (buffer: ArrayBuffer) => storeBytes(new Uint8Array(buffer)),
    toArrayBuffer,
  ),
  ...Object.entries(TYPED_ARRAYS).map(([name, View]) =>
    serializer(
      name,
      (value) => ArrayBuffer.isView(value) && tagOf(value) === name,
      storeBytes,
      (stored) => new (View as new (buffer: ArrayBuffer) => ArrayBufferView)(toArrayBuffer(stored)),
    ),
  ),
];
