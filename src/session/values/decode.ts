import { RewindError } from "../../base/errors.js";
import { isObject } from "../../base/json.js";
import { BUILT_IN_SERIALIZERS } from "./built-in.js";
import { type Serializer, TAG } from "./serializer.js";

/** The inverse of `encodeValue`. Each call builds a fresh value, so an agent may change what it gets. */
export function decodeValue(json: string, serializers: readonly Serializer[] = []): unknown {
  return decode(JSON.parse(json), [...serializers, ...BUILT_IN_SERIALIZERS]);
}

function decode(stored: unknown, serializers: Serializer[]): unknown {
  if (Array.isArray(stored)) return stored.map((item) => decode(item, serializers));
  if (!isObject(stored)) return stored;
  if (!Object.hasOwn(stored, TAG)) {
    return Object.fromEntries(Object.entries(stored).map(([key, item]) => [key, decode(item, serializers)]));
  }

  const value = decode(stored.value, serializers);
  if (stored[TAG] === "object") return Object.fromEntries(value as [string, unknown][]);
  const serializer = serializers.find(({ name }) => name === stored[TAG]);
  if (serializer) return serializer.deserialize(value);
  // A Python object can be rebuilt only there. Its fields are all that there is to show.
  if (String(stored[TAG]).startsWith("py:")) return value;
  throw new RewindError("CONFIGURATION", `A recorded value needs the serializer ${JSON.stringify(stored[TAG])}.`, {
    next: "Pass the serializers that the recording was made with.",
  });
}
