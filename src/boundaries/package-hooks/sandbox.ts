/**
 * Jest runs each test file in a context of its own, with its own module loader, and so with its own copy of this package.
 * Node's built-in modules are shared by all of them.
 */
import type Module from "node:module";
import vm from "node:vm";
import { type AnyFunction, type BoundaryHost, intercept } from "../boundary.js";

type NodeModule = typeof Module & {
  prototype: { _compile: unknown };
  _extensions: Record<string, unknown>;
  _cache: Record<string, { exports: unknown; loaded: boolean }>;
  _load(specifier: string, ...rest: unknown[]): unknown;
  registerHooks?(hooks: object): void;
};
type AfterFile = (file: string, module: { exports: unknown }) => void;

const UNDO = Symbol.for("rewind-otel.sandbox-patches");
const outer: typeof globalThis & { [UNDO]?: (() => void)[] } = vm.runInThisContext("globalThis");

export const isSandboxed = outer.Object !== Object;
/** The real one, in place of which Jest gives its own. */
export const nodeModule = outer.process.getBuiltinModule("node:module") as NodeModule;

// The last test file's patches would stay under ours, and keep all of its context alive.
if (isSandboxed && !Object.hasOwn(globalThis, UNDO)) {
  for (const undo of outer[UNDO]?.toReversed() ?? []) undo();
  outer[UNDO] = [];
  Object.defineProperty(globalThis, UNDO, { value: undefined });
}

/** Call it before a patch. */
export function undoAfterSandbox(owner: object, key: PropertyKey): void {
  if (!isSandboxed) return;
  const before = Object.getOwnPropertyDescriptor(owner, key);
  outer[UNDO]?.push(() => (before ? Reflect.defineProperty(owner, key, before) : Reflect.deleteProperty(owner, key)));
}

/** Jest compiles each file to a function that takes its `module`: up to version 29, as the only member of an object. */
export function watchSandbox(host: BoundaryHost, afterFile: AfterFile): void {
  const watched = intercept(({ args, proceed }) => {
    const result = proceed();
    const module = args[0] as { filename?: string; exports: unknown } | undefined;
    if (module?.filename) afterFile(module.filename, module);
    return result;
  });
  const compile = intercept(({ args: [, parameters], proceed }) =>
    (parameters as string[] | undefined)?.[0] === "module" ? watched(proceed()) : proceed(),
  );
  const run = intercept(({ proceed }) => {
    const result = proceed() as Record<string, AnyFunction> | undefined;
    const wrapper = result?.["Object.<anonymous>"];
    return wrapper ? { "Object.<anonymous>": watched(wrapper) } : result;
  });
  host.patch(vm, "compileFunction", compile);
  host.patch(vm.Script.prototype, "runInContext", run);
}
