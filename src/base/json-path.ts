/** Reads and changes one place in a JSON value, named as in `text.format` or `$.tools[0].strict`. */
import { RewindError } from "./errors.js";
import { isObject, type JsonObject } from "./json.js";

export function keysOf(path: string): string[] {
  return path.replace(/^\$/, "").match(/[^.[\]"']+/g) ?? [];
}

function member(parent: unknown, key: string): unknown {
  return Object.getOwnPropertyDescriptor(Object(parent), key)?.value;
}

export function valueAt(root: unknown, path: string): unknown {
  return keysOf(path).reduce(member, root);
}

/** Makes the objects on the way that are not there. Throws BAD_INPUT where something else is in the way. */
export function setAt(root: JsonObject, path: string, value: unknown): void {
  const keys = keysOf(path);
  keys.reduce((parent: unknown, key, at) => {
    const fits = Array.isArray(parent) ? /^\d+$/.test(key) && Number(key) <= parent.length : isObject(parent);
    if (!fits) throw new RewindError("BAD_INPUT", `Cannot set ${path}: ${keys.slice(0, at).join(".")} has no ${key}.`);
    const child =
      at === keys.length - 1 ? value : (member(parent, key) ?? (/^\d+$/.test(keys[at + 1] ?? "") ? [] : {}));
    // Assigning to `__proto__` would make no field.
    Object.defineProperty(parent, key, { value: child, enumerable: true, writable: true, configurable: true });
    return child;
  }, root);
}

/** A field that this leaves as an empty object goes too. Returns whether there was something to remove. */
export function unsetAt(root: JsonObject, path: string): boolean {
  const keys = keysOf(path);
  const key = keys.pop() ?? "";
  const parent = keys.reduce(member, root);
  if (typeof parent !== "object" || member(parent, key) === undefined) return false;
  if (Array.isArray(parent)) return /^\d+$/.test(key) && parent.splice(Number(key), 1).length > 0;
  Reflect.deleteProperty(parent as object, key);
  if (keys.length > 0 && Object.keys(parent as object).length === 0 && !/^\d+$/.test(keys.at(-1) ?? ""))
    unsetAt(root, keys.join("."));
  return true;
}
