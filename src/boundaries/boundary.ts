/** What a boundary is: code that intercepts one kind of call, and hands it to the engine through a `Port`. */
import { type AgentProcess, currentPort, keepScope, type Port } from "../engine/port.js";

/**
 * When a boundary is installed. Each level includes those before it. `run`: when the package is loaded, since an app takes
 * its functions and makes its clients long before a run begins. `process`: when the whole process is a run.
 */
export const LEVELS = ["run", "process"] as const;
export type Level = (typeof LEVELS)[number];

export interface Boundary {
  name: string;
  level: Level;
  /** Called once in a process. Clients keep the functions that they first saw, so patches are never taken off. */
  install(host: BoundaryHost): void;
}

export interface BoundaryHost {
  /** The port of the run that the calling code is in. With none, a patch must call the original. */
  port(): Port | undefined;
  /** Replaces `owner[key]` with what `wrap` makes of it, or with a getter and a setter. */
  patch<Owner extends object, Key extends keyof Owner>(
    owner: Owner,
    key: Key,
    wrap: Wrapper<Owner[Key]> | Pick<PropertyDescriptor, "get" | "set">,
  ): void;
  /** Call it during `install`. */
  hookPackage(hook: PackageHook): void;
  /** The same for a CommonJS file or an add-on, by its path. What `onLoad` returns takes the place of its exports. */
  hookFile(path: RegExp, onLoad: (exports: never) => unknown): void;
  /** Set only at the `process` level. */
  readonly process: AgentProcess;
}

type Wrapper<Value> = (original: Value) => Value;
export type AnyFunction = (...args: unknown[]) => unknown;
export type Exports = Record<string, unknown>;

/** What to do to a package when the agent loads it. */
export interface PackageHook {
  /** As the agent, or another package, names it in `import` or `require`. */
  specifiers: string[];
  /** Packages that bring it with them, where a package manager may hide it from the project. */
  dependents?: string[];
  /** Replacements for exported functions, by name. One that this version does not export is skipped. */
  wrap?: Record<string, (original: AnyFunction) => unknown>;
  /**
   * Sees the original exports. It may be called again with the same ones. `isLate` is set for an ES module that was
   * linked before this package was run, so that the app has its exports without `wrap`.
   */
  onLoad?(exports: Exports, host: BoundaryHost, isLate: boolean): void;
}

export interface MethodCall<This> {
  self: This;
  args: unknown[];
  /** Calls the original, by default with the caller's arguments. */
  proceed(args?: unknown[]): unknown;
}

/** A wrapper that hands each call to `handle`. It is a proxy, which keeps what `util.promisify` reads off a function. */
export function intercept<This>(handle: (call: MethodCall<This>) => unknown) {
  const apply = (method: AnyFunction, self: This, args: unknown[]) =>
    handle({ self, args, proceed: (given = args) => Reflect.apply(method, self, given) });
  return <Method>(original: Method) => new Proxy(original as AnyFunction, { apply }) as Method;
}

/** Like `intercept`, but a call made outside any run goes straight to the original. */
export function interceptInRuns<This>(handle: (call: MethodCall<This>, port: Port) => unknown) {
  return intercept<This>((call) => {
    const port = currentPort();
    return port ? handle(call, port) : call.proceed();
  });
}

/** A wrapper that calls `listener` each time that the original has returned. */
export function observe<This>(listener: (args: unknown[], self: This) => void) {
  return intercept<This>(({ self, args, proceed }) => {
    const result = proceed();
    listener(args, self);
    return result;
  });
}

/** Has the listeners of `emitter` run in the caller's run, although its socket is opened outside any. */
export function emitInCallersRun(host: BoundaryHost, emitter: { emit: unknown }): void {
  const isPatched = emitterScopes.has(emitter);
  emitterScopes.set(emitter, keepScope());
  if (!isPatched) host.patch(emitter, "emit", emitInScope);
}

const emitterScopes = new WeakMap<object, ReturnType<typeof keepScope>>();
const emitInScope = intercept<object>(({ self, proceed }) => (emitterScopes.get(self) ?? keepScope())(proceed));

/** For a pool, which when it is full calls back in the context of whoever released a connection. */
export function callBackInCallersRun({ args, proceed }: MethodCall<unknown>): unknown {
  const here = keepScope();
  const kept =
    (callback: AnyFunction) =>
    (...results: unknown[]) =>
      here(() => callback(...results));
  return proceed(args.map((arg) => (typeof arg === "function" ? kept(arg as AnyFunction) : arg)));
}

/** What a callback throws must be an uncaught exception, and not the rejection of a promise of ours. */
export function settleCallback<T>(result: PromiseLike<T>, callback: (error: unknown, value?: T) => void): void {
  result.then(
    (value) => queueMicrotask(() => callback(null, value)),
    (error) => queueMicrotask(() => callback(error)),
  );
}

export function callbackOf(args: unknown[]): AnyFunction | undefined {
  return args.findLast((arg): arg is AnyFunction => typeof arg === "function");
}

/** A property as an assignment would make it. */
export function plainProperty(value: unknown): PropertyDescriptor {
  return { value, enumerable: true, writable: true, configurable: true };
}
