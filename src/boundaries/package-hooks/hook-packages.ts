import fs from "node:fs";
import Module from "node:module";
import path from "node:path";
import { messageOf } from "../../base/errors.js";
import { ownUrl } from "../../base/own-files.js";
import { type AnyFunction, type BoundaryHost, type Exports, type PackageHook, plainProperty } from "../boundary.js";
import * as facade from "./facade.js";

type WrapExports = (specifier: string, exports: unknown) => unknown;

/** By major version, the first release in which `registerHooks` works beside other tools' `register` hooks. */
const IN_THREAD_SINCE: Record<number, [minor: number, patch: number]> = { 22: [22, 3], 24: [11, 1], 25: [1, 0] };
const IN_THREAD_ALWAYS = 26;

/** Applies each hook when its package is loaded, by `import` or by `require`. */
export function hookPackages(hooks: PackageHook[], host: BoundaryHost, root: string): void {
  const bySpecifier = new Map(hooks.flatMap((hook) => hook.specifiers.map((specifier) => [specifier, hook] as const)));
  const results = new WeakMap<object, Exports>();
  const warnUnhooked = (what: string, error: unknown) => {
    const effect =
      "Tools made that way are not steps, and their code runs again on replay, unless you wrap them in wrapTool.";
    host.port()?.warn(`Could not hook into ${what} (${messageOf(error)}). ${effect}`);
  };

  const wrapExports: WrapExports = (specifier, exports) => {
    const hook = bySpecifier.get(specifier);
    if (!hook || typeof exports !== "object" || exports === null) return exports;
    try {
      const result = results.get(exports) ?? applied(hook, exports as Exports, host);
      results.set(exports, result);
      return result;
    } catch (error) {
      warnUnhooked(specifier, error);
      return exports;
    }
  };

  const loader = Module as unknown as { _load(this: unknown, specifier: string, ...rest: unknown[]): unknown };
  const load = loader._load;
  function loadAndWrap(this: unknown, specifier: string, ...rest: unknown[]): unknown {
    return wrapExports(specifier, load.call(this, specifier, ...rest));
  }
  host.patch(loader, "_load", () => loadAndWrap);
  // Facades call this. An earlier level of boundaries may have set it already.
  const globals = globalThis as Record<symbol, WrapExports | undefined>;
  host.patch(globals, Symbol.for(facade.WRAP_KEY), (earlier) => (specifier, exports) => {
    return wrapExports(specifier, earlier?.(specifier, exports) ?? exports);
  });
  try {
    hookImport(hooks, root);
  } catch (error) {
    warnUnhooked("imported packages", error);
  }
}

/** A copy, because neither a module namespace nor the getters that compilers emit can be assigned to. */
function applied(hook: PackageHook, exports: Exports, host: BoundaryHost): Exports {
  hook.onLoad?.(exports, host);
  if (!hook.wrap) return exports;
  const properties = Object.getOwnPropertyDescriptors(exports);
  for (const [name, wrap] of Object.entries(hook.wrap)) {
    if (typeof exports[name] === "function") properties[name] = plainProperty(wrap(exports[name] as AnyFunction));
  }
  return Object.create(Object.getPrototypeOf(exports), properties);
}

function hookImport(hooks: PackageHook[], root: string): void {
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

export function inThreadHooksWork(): boolean {
  const [major = 0, minor = 0, patch = 0] = process.versions.node.split(".").map(Number);
  const since = IN_THREAD_SINCE[major];
  return since ? (minor - since[0] || patch - since[1]) >= 0 : major >= IN_THREAD_ALWAYS;
}

/** Whether any of these packages can be reached from the project, the working directory or the entry script. */
function anyInstalled(specifiers: string[], root: string): boolean {
  // Yarn's Plug'n'Play has no folders to look in.
  if (process.versions.pnp || process.env.NODE_OPTIONS?.includes(".pnp.")) return true;
  const script = process.argv[1];
  const starts = [root, process.cwd(), ...(script && fs.existsSync(script) ? [fs.realpathSync(script)] : [])];
  const folders = [...new Set(starts.flatMap(withAncestors))]
    .map((folder) => path.join(folder, "node_modules"))
    .filter((folder) => fs.existsSync(folder))
    // pnpm keeps the dependencies of dependencies here.
    .flatMap((folder) => [folder, path.join(folder, ".pnpm/node_modules")]);
  const names = [...new Set(specifiers.map(packageOf))];
  return folders.some((folder) => names.some((name) => fs.existsSync(path.join(folder, name))));
}

function withAncestors(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...withAncestors(parent)];
}

function packageOf(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}
