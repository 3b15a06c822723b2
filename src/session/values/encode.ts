import { messageOf } from "../../base/errors.js";
import { formatPath, type JsonPath } from "../../base/json-difference.js";
import { BUILT_IN_SERIALIZERS } from "./built-in.js";
import { type Serializer, TAG } from "./serializer.js";

const MAX_DEPTH = 200;

/** A part of a value that will not come back as it was. */
export interface Loss {
  path: string;
  /** As in `a function` or `the class Order`. */
  what: string;
}

export interface Encoded {
  /** Plain JSON where the value is plain JSON, so that sessions stay readable. */
  json: string;
  losses: Loss[];
}

/** Never throws: what cannot be kept is listed, with its path. */
export function encodeValue(value: unknown, serializers: readonly Serializer[] = []): Encoded {
  const encoder = new Encoder([...serializers, ...BUILT_IN_SERIALIZERS]);
  return { json: JSON.stringify(encoder.encode(value, [])), losses: encoder.losses };
}

class Encoder {
  readonly losses: Loss[] = [];
  private readonly ancestors = new Set<unknown>();

  constructor(private readonly serializers: Serializer[]) {}

  encode(value: unknown, path: JsonPath): unknown {
    if (isJsonScalar(value)) return value;
    if (typeof value === "function" || typeof value === "symbol") return this.lose(path, `a ${typeof value}`);
    if (this.ancestors.has(value)) return this.lose(path, "a circular reference");
    if (this.ancestors.size > MAX_DEPTH) return this.lose(path, `nesting deeper than ${MAX_DEPTH}`);
    this.ancestors.add(value);
    try {
      return this.encodeComposite(value, path);
    } catch (error) {
      return this.lose(path, `a value that threw when read (${messageOf(error)})`);
    } finally {
      this.ancestors.delete(value);
    }
  }

  private encodeComposite(value: unknown, path: JsonPath): unknown {
    const serializer = this.serializers.find((candidate) => candidate.test(value));
    if (serializer) return { [TAG]: serializer.name, value: this.encode(serializer.serialize(value), path) };
    if (Array.isArray(value)) return Array.from(value, (item, index) => this.encode(item, [...path, index]));

    const object = value as Record<string, unknown>;
    if (!isPlain(object)) {
      this.losses.push({ path: formatPath(path), what: `the class ${object.constructor?.name || "of this object"}` });
      if (typeof object.toJSON === "function") return this.encode(object.toJSON(), path);
      // An event emitter, such as the socket on an HTTP error, refers to much of the heap, credentials included.
      if (typeof object.emit === "function") return {};
    }
    const entries = Object.entries(object).map(([key, item]) => [key, this.encode(item, [...path, key])]);
    return Object.hasOwn(object, TAG) ? { [TAG]: "object", value: entries } : Object.fromEntries(entries);
  }

  private lose(path: JsonPath, what: string): unknown {
    this.losses.push({ path: formatPath(path), what });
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
