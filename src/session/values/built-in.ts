import { isUtf8 } from "node:buffer";
import { types } from "node:util";
import { type Body, bodyBytes } from "../../../exporters/body.js";
import { type Serializer, TAG } from "./serializer.js";

const CLASSES = { TypeError, RangeError, SyntaxError, ReferenceError, EvalError, URIError };
/** Kept even when they are not enumerable, or come from a getter. */
const KNOWN_FIELDS = ["code", "status", "cause", "errors"];

interface StoredError {
  class: string;
  name: string;
  message: string;
  fields: Record<string, unknown>;
  hidden: Record<string, unknown>;
}

/** Keeps the nearest standard class, the name, the message and the fields. Not the stack, which is full of local paths. */
export const errorSerializer: Serializer<Error, StoredError> = {
  name: "Error",
  test: (value) => types.isNativeError(value) || value instanceof Error,

  serialize(error) {
    const { name, message } = error;
    const { name: _name, message: _message, stack: _stack, ...fields } = { ...error } as Record<string, unknown>;
    const known = KNOWN_FIELDS.map((key) => [key, Reflect.get(error, key)] as const);
    const hidden = Object.fromEntries(known.filter(([key, value]) => value !== undefined && !(key in fields)));
    const standard = Object.entries({ ...CLASSES, AggregateError, DOMException });
    return {
      class: standard.find(([, Class]) => error instanceof Class)?.[0] ?? "Error",
      name,
      message,
      fields,
      hidden,
    };
  },

  deserialize(stored) {
    const error = construct(stored);
    for (const [key, value] of Object.entries({ name: stored.name, ...stored.hidden })) {
      if (Reflect.get(error, key) === value) continue;
      Object.defineProperty(error, key, { value, writable: true, configurable: true });
    }
    return Object.defineProperties(error, Object.getOwnPropertyDescriptors(stored.fields));
  },
};

function construct({ class: className, name, message }: StoredError): Error {
  if (className === "DOMException") return new DOMException(message, name);
  if (className === "AggregateError") return new AggregateError([], message);
  const Class = Object.hasOwn(CLASSES, className) ? CLASSES[className as keyof typeof CLASSES] : Error;
  return new Class(message);
}

const BYTE_ARRAYS = { Uint8Array, Uint8ClampedArray, Int8Array, DataView };
const INTEGER_ARRAYS = { Uint16Array, Int16Array, Uint32Array, Int32Array, BigInt64Array, BigUint64Array };
const TYPED_ARRAYS = { ...BYTE_ARRAYS, ...INTEGER_ARRAYS, Float32Array, Float64Array };

type StoredBytes = string | { utf8: string };

/** Bytes that are text are kept as text, where redaction can read them. Any others are base64. */
function storeBytes(view: ArrayBufferView): StoredBytes {
  const bytes = Buffer.from(view.buffer, view.byteOffset, view.byteLength);
  const isText = !("BYTES_PER_ELEMENT" in view && view.BYTES_PER_ELEMENT !== 1) && isUtf8(bytes) && !bytes.includes(0);
  return isText ? { utf8: bytes.toString() } : bytes.toString("base64");
}

const toBuffer = (stored: StoredBytes) =>
  typeof stored === "string" ? Buffer.from(stored, "base64") : Buffer.from(stored.utf8);
const STORED_BINARY = /(?<="\$type":"(?:Buffer|ArrayBuffer|Uint8Array)","value":")[\w+/=]*/g;

/** Changes the bytes that an encoded value holds as base64. */
export function mapBinary(json: string, change: (body: Body) => Body): string {
  if (!json.includes(TAG)) return json;
  return json.replace(STORED_BINARY, (data) => bodyBytes(change({ data, encoding: "base64" })).toString("base64"));
}

const toArrayBuffer = (stored: StoredBytes) => new Uint8Array(toBuffer(stored)).buffer;
const storeArrayBuffer = (buffer: ArrayBuffer) => storeBytes(new Uint8Array(buffer));
const storeRegExp = ({ source, flags }: RegExp) => ({ source, flags });
const toRegExp = ({ source, flags }: RegExp) => new RegExp(source, flags);
const storeNumber = (value: number) => (Object.is(value, -0) ? "-0" : String(value));
const storeDate = (date: Date) => date.toJSON() ?? "invalid";
const toArray = (items: Iterable<unknown>) => [...items];
const tagOf = (value: unknown) => Object.prototype.toString.call(value).slice(8, -1);

/** Values are tested with `util.types` or by tag where possible, which also works across realms, as under Jest. */
export const BUILT_IN_SERIALIZERS: Serializer[] = [
  errorSerializer,
  { name: "undefined", test: (value) => value === undefined, serialize: () => null, deserialize: () => undefined },
  { name: "bigint", test: (value) => typeof value === "bigint", serialize: String, deserialize: BigInt },
  { name: "number", test: (value) => typeof value === "number", serialize: storeNumber, deserialize: Number },
  { name: "Date", test: types.isDate, serialize: storeDate, deserialize: (text: string) => new Date(text) },
  { name: "Map", test: types.isMap, serialize: toArray, deserialize: (pairs: [unknown, unknown][]) => new Map(pairs) },
  { name: "Set", test: types.isSet, serialize: toArray, deserialize: (items: unknown[]) => new Set(items) },
  { name: "RegExp", test: types.isRegExp, serialize: storeRegExp, deserialize: toRegExp },
  { name: "URL", test: (value) => value instanceof URL, serialize: String, deserialize: (url: string) => new URL(url) },
  { name: "Buffer", test: Buffer.isBuffer, serialize: storeBytes, deserialize: toBuffer },
  { name: "ArrayBuffer", test: types.isArrayBuffer, serialize: storeArrayBuffer, deserialize: toArrayBuffer },
  ...Object.entries<new (buffer: ArrayBuffer) => ArrayBufferView>(TYPED_ARRAYS).map(([name, View]) => ({
    name,
    test: (value: unknown) => ArrayBuffer.isView(value) && tagOf(value) === name,
    serialize: storeBytes,
    deserialize: (stored: StoredBytes) => new View(toArrayBuffer(stored)),
  })),
];
