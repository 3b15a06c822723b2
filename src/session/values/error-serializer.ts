import { types } from "node:util";
import type { Serializer } from "./serializer.js";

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
    return { class: classOf(error), name, message, fields, hidden };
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

function classOf(error: Error): string {
  const standard = Object.entries({ ...CLASSES, AggregateError, DOMException });
  return standard.find(([, Class]) => error instanceof Class)?.[0] ?? "Error";
}

function construct({ class: className, name, message }: StoredError): Error {
  if (className === "DOMException") return new DOMException(message, name);
  if (className === "AggregateError") return new AggregateError([], message);
  const Class = Object.hasOwn(CLASSES, className) ? CLASSES[className as keyof typeof CLASSES] : Error;
  return new Class(message);
}
