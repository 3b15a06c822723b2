import { messageOf } from "../../base/errors.js";
import { formatPath, type JsonPath } from "../../base/json-difference.js";
import { BUILT_IN_SERIALIZERS } from "./built-in.js";
import { type Serializer, TAG } from "./serializer.js";

const MAX_DEPTH = 200;

/** A part of a value that will not come back as it was. */
interface Loss {
  path: string;
  /** As in `a function` or `the class Order`. */
  what: string;
}

/** Plain JSON stays as it is, so that sessions are readable. Never throws: what cannot be kept is listed in `losses`. */
export function encodeValue(root: unknown, custom: readonly Serializer[] = []): { json: string; losses: Loss[] } {
  const serializers = [...custom, ...BUILT_IN_SERIALIZERS];
  const losses: Loss[] = [];
  const ancestors = new Set<unknown>();
  return { json: JSON.stringify(encode(root, [])), losses };

  function encode(value: unknown, path: JsonPath): unknown {
    if (isJsonScalar(value)) return value;
    if (typeof value === "function" || typeof value === "symbol") return lose(path, `a ${typeof value}`);
    if (ancestors.has(value)) return lose(path, "a circular reference");
    if (ancestors.size > MAX_DEPTH) return lose(path, `nesting deeper than ${MAX_DEPTH}`);
    ancestors.add(value);
    try {
      return encodeComposite(value, path);
    } catch (error) {
      return lose(path, `a value that threw when read (${messageOf(error)})`);
    } finally {
      ancestors.delete(value);
    }
  }

  function encodeComposite(value: unknown, path: JsonPath): unknown {
    const serializer = serializers.find((candidate) => candidate.test(value));
    if (serializer) return { [TAG]: serializer.name, value: encode(serializer.serialize(value), path) };
    if (Array.isArray(value)) return Array.from(value, (item, index) => encode(item, [...path, index]));

    const object = value as Record<string, unknown>;
    if (!isPlain(object)) {
      lose(path, `the class ${object.constructor?.name || "of this object"}`);
      if (typeof object.toJSON === "function") return encode(object.toJSON(), path);
      // An event emitter, such as the socket on an HTTP error, refers to much of the heap, credentials included.
      if (typeof object.emit === "function") return {};
    }
    const entries = Object.entries(object).map(([key, item]) => [key, encode(item, [...path, key])]);
    return Object.hasOwn(object, TAG) ? { [TAG]: "object", value: entries } : Object.fromEntries(entries);
  }

  function lose(path: JsonPath, what: string): unknown {
    losses.push({ path: formatPath(path), what });
    return { [TAG]: "undefined", value: null };
  }
}

function isJsonScalar(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  return value === null || typeof value === "string" || typeof value === "boolean";
}

/** By the depth of the prototype chain, since each realm has an `Object.prototype` of its own. */
function isPlain(object: object): boolean {
  const prototype = Object.getPrototypeOf(object);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
