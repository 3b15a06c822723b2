type Method = (this: never, ...args: never[]) => unknown;

/** Calls `after` each time that `target[name]` has returned, with its receiver and arguments. */
export function watchMethod<Target extends object>(
  target: Target,
  name: keyof Target,
  after: (self: Target, args: unknown[]) => void,
): void {
  const original = target[name] as Method;
  replaceMethod(target, name, function (this: Target, ...args: unknown[]) {
    const result = Reflect.apply(original, this, args);
    after(this, args);
    return result;
  });
}

/** Not enumerable, so that the object prints as it did. */
export function replaceMethod<Target extends object>(target: Target, name: keyof Target, value: Method): void {
  Object.defineProperty(target, name, { value, writable: true, configurable: true });
}
