import Module from "node:module";
import { messageOf } from "../../base/errors.js";
import { ownUrl } from "../../base/own-files.js";
import { currentScope } from "../../engine/scope.js";
import * as facade from "./facade.js";
import { anyInstalled } from "./installed.js";
import type { AnyFunction, Exports, PackageHook } from "./package-hook.js";

type WrapExports = (specifier: string, exports: unknown) => unknown;

/** By major version, the first release in which `registerHooks` works beside other tools' `register` hooks. */
const IN_THREAD_SINCE: Record<number, [minor: number, patch: number]> = { 22: [22, 3], 24: [11, 1], 25: [1, 0] };
const IN_THREAD_ALWAYS = 26;

/** Applies each hook when its package is loaded, by `import` or by `require`. Call it once, before the run starts. */
export function hookPackages(hooks: PackageHook[], root: string): void {
  const bySpecifier = new Map(hooks.flatMap((hook) => hook.specifiers.map((specifier) => [specifier, hook] as const)));
  const results = new WeakMap<object, Exports>();

  const wrapExports: WrapExports = (specifier, exports) => {
    const hook = bySpecifier.get(specifier);
    if (!hook || typeof exports !== "object" || exports === null) return exports;
    try {
      const result = results.get(exports) ?? applied(hook, exports as Exports);
      results.set(exports, result);
      return result;
    } catch (error) {
      warnUnhooked(specifier, error);
      return exports;
    }
  };

  hookRequire(wrapExports);
  try {
    hookImport(hooks, root, wrapExports);
  } catch (error) {
    // The run is not yet the process's own.
    queueMicrotask(() => warnUnhooked("imported packages", error));
  }
}

/** A copy, because neither a module namespace nor the getters that compilers emit can be assigned to. */
function applied(hook: PackageHook, exports: Exports): Exports {
  hook.onLoad?.(exports);
  if (!hook.wrap) return exports;
  const properties = Object.getOwnPropertyDescriptors(exports);
  for (const [name, wrap] of Object.entries(hook.wrap)) {
    if (typeof exports[name] !== "function") continue;
    const value = wrap(exports[name] as AnyFunction);
    properties[name] = { value, enumerable: true, writable: true, configurable: true };
  }
  return Object.create(Object.getPrototypeOf(exports), properties);
}

function hookRequire(wrapExports: WrapExports): void {
  const loader = Module as unknown as { _load(specifier: string, ...rest: unknown[]): unknown };
  const load = loader._load;
  loader._load = function (specifier, ...rest) {
    return wrapExports(specifier, load.call(this, specifier, ...rest));
  };
}

function hookImport(hooks: PackageHook[], root: string, wrapExports: WrapExports): void {
  Object.defineProperty(globalThis, Symbol.for(facade.WRAP_KEY), { value: wrapExports, configurable: true });
  const plan: facade.FacadePlan = Object.fromEntries(
    hooks.flatMap(({ specifiers, wrap = {} }) => specifiers.map((specifier) => [specifier, Object.keys(wrap)])),
  );
  const { registerHooks } = Module as { registerHooks?(hooks: object): void };
  if (registerHooks && inThreadHooksWork()) {
    facade.initialize(plan);
    registerHooks({ resolve: facade.resolve, load: facade.load });
    return;
  }
  // These hooks cost a thread, and a round trip to it for each import.
  const wanted = hooks.flatMap(({ specifiers, dependents = [] }) => [...specifiers, ...dependents]);
  if (anyInstalled(wanted, root)) Module.register(ownUrl("import-hooks"), { data: plan });
}

function inThreadHooksWork(): boolean {
  const [major = 0, minor = 0, patch = 0] = process.versions.node.split(".").map(Number);
  const since = IN_THREAD_SINCE[major];
  return since ? (minor - since[0] || patch - since[1]) >= 0 : major >= IN_THREAD_ALWAYS;
}

function warnUnhooked(what: string, error: unknown): void {
  currentScope()?.run.warn(
    `Could not hook into ${what} (${messageOf(error)}). Tools made that way run for real on replay, unless you wrap them in wrapTool.`,
  );
}
