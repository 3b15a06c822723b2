import { currentScope, type Scope } from "../../engine/scope.js";

export interface MethodCall<This> {
  self: This;
  args: unknown[];
  scope: Scope;
  /** Calls the real method, by default with the caller's arguments. */
  proceed(args?: unknown[]): unknown;
}

/** Hands each call that is made inside a run to `handle`. A proxy keeps what `util.promisify` reads off the function. */
export function wrapMethod<This extends object>(
  owner: This,
  name: string,
  handle: (call: MethodCall<This>) => unknown,
) {
  const apply = (method: () => unknown, self: This, args: unknown[]) => {
    const scope = currentScope();
    const proceed = (given = args) => Reflect.apply(method, self, given);
    return scope ? handle({ self, args, scope, proceed }) : proceed();
  };
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name) as () => unknown, { apply }));
}

export function callbackOf(args: unknown[]): ((...results: unknown[]) => void) | undefined {
  return args.findLast((arg): arg is () => void => typeof arg === "function");
}
