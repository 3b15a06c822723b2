/** Keeps the classes of a driver's values and errors, so that `instanceof` and printing work on replay as they did. */
import { isObject } from "../../base/json.js";
import { errorSerializer } from "../../session/values/built-in.js";
import type { Serializer } from "../../session/values/serializer.js";

export interface Class {
  prototype: object;
}

/** For errors whose class is one of `classes`, by name. They are looked up on use, since a driver loads them later. */
export function errorClasses(driver: string, classes: Record<string, unknown>): Serializer {
  const prototypeOf = (name: string) => (Object.hasOwn(classes, name) ? (classes[name] as Class).prototype : undefined);
  const nearest = (value: object | null): string | undefined =>
    value
      ? prototypeOf(value.constructor.name)
        ? value.constructor.name
        : nearest(Object.getPrototypeOf(value))
      : undefined;
  const serializer: Serializer<Error, ReturnType<typeof errorSerializer.serialize>> = {
    name: `${driver}.Error`,
    test: (value) => errorSerializer.test(value) && nearest(value as Error) !== undefined,
    serialize: (error) => ({ ...errorSerializer.serialize(error), class: nearest(error) ?? "" }),
    deserialize(stored) {
      const error = errorSerializer.deserialize(stored);
      return Object.setPrototypeOf(error, prototypeOf(stored.class) ?? Error.prototype);
    },
  };
  return serializer;
}

/** For objects that are their own fields and no more. With no `find`, a class of that name stands in for the driver's. */
export function fieldClass(name: string, find?: () => Class | undefined): Serializer {
  const standIn = { [name]: class {} }[name] as Class;
  return {
    name,
    test: (value) => isObject(value) && value.constructor?.name === name,
    serialize: (value) => ({ ...(value as object) }),
    deserialize: (fields) => Object.assign(Object.create((find?.() ?? standIn).prototype), fields),
  };
}
