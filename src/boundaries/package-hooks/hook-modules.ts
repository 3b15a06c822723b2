import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "../../base/errors.js";
import { withFoldersAbove } from "../../base/folders-above.js";
import { ownUrl } from "../../base/own-files.js";
import { warnUser } from "../../base/tell-user.js";
import { beforeNextRun, outsideRuns } from "../../engine/port.js";
import {
  type AnyFunction,
  type BoundaryHost,
  type Exports,
  observe,
  type PackageHook,
  plainProperty,
} from "../boundary.js";
import * as facade from "./facade.js";
import { isSandboxed, nodeModule, watchSandbox } from "./sandbox.js";

export interface Hooks {
  packages: PackageHook[];
  files: { path: RegExp; onLoad(exports: never): unknown }[];
}

interface Loaded {
  exports: unknown;
}

/** By major version, the first release in which `registerHooks` works beside other tools' `register` hooks. */
const IN_THREAD_SINCE: Record<number, [minor: number, patch: number]> = { 22: [22, 3], 24: [11, 1], 25: [1, 0] };
const IN_THREAD_ALWAYS = 26;

/** Applies each hook when its package or file is loaded, by `import` or by `require`, and to those that already are. */
export function hookModules({ packages, files }: Hooks, host: BoundaryHost, root: string, isPreload: boolean): void {
  const bySpecifier = new Map(packages.flatMap((hook) => hook.specifiers.map((name) => [name, hook] as const)));
  const specifiers = [...bySpecifier.keys()];
  const results = new WeakMap<object, unknown>();
  const safely = <T>(what: string, work: () => T): T | undefined => {
    try {
      return work();
    } catch (error) {
      const message = `Could not hook into ${what} (${messageOf(error)}), so its calls are not steps. Wrap them in wrapTool.`;
      const port = host.port();
      return void (port ? port.warn(message) : warnUser(message));
    }
  };

  const wrapExports = (specifier: string, exports: unknown, isLate = false): unknown => {
    const hook = bySpecifier.get(specifier);
    if (!hook || Object(exports) !== exports) return exports;
    const result =
      results.get(exports as object) ?? safely(specifier, () => applied(hook, exports as Exports, host, isLate));
    results.set(exports as object, result ?? exports).set((result ?? exports) as object, result ?? exports);
    return result ?? exports;
  };
  const afterFile = (file: string, module: Loaded) => {
    const name = file.replaceAll(path.sep, "/");
    for (const hook of files.filter((one) => one.path.test(name)))
      module.exports = safely(file, () => outsideRuns(() => hook.onLoad(module.exports as never))) ?? module.exports;
  };
  const afterAnyFile = (file: string, module: Loaded, isLate = false) => {
    afterFile(file, module);
    const specifier = facade.specifierOf(file, specifiers, "require");
    if (specifier) module.exports = wrapExports(specifier, module.exports, isLate);
  };

  // Not around `load`, which by its end has noted the exports for an `import` of the file.
  const { prototype, _extensions: readers, _cache: loaded } = nodeModule;
  host.patch(
    prototype,
    "_compile",
    observe<Loaded>(([, file], module) => afterFile(String(file), module)),
  );
  host.patch(
    readers,
    ".node",
    observe(([module, file]) => afterFile(String(file), module as Loaded)),
  );
  for (const [file, module] of Object.entries(loaded)) if (module.loaded) afterAnyFile(file, module, true);
  if (isSandboxed) {
    watchSandbox(host, afterAnyFile);
    return;
  }

  host.patch(nodeModule, "_load", (load) => {
    return function loadAndWrap(this: unknown, specifier: string, ...rest: unknown[]) {
      return wrapExports(specifier, load.call(this, specifier, ...rest));
    };
  });
  // Facades call this. Boundaries that were installed earlier may have set it already.
  const globals = globalThis as Record<symbol, typeof wrapExports | undefined>;
  host.patch(globals, Symbol.for(facade.WRAP_KEY), (earlier) => (specifier, exports) => {
    return wrapExports(specifier, earlier?.(specifier, exports) ?? exports);
  });
  const isInstalled = () => anyInstalled(packages, root);
  safely("imported packages", () => hookImport(packages, isInstalled));
  if (isPreload || !isInstalled()) return;

  for (const file of safely("the packages that were imported first", linkedModules) ?? []) {
    const specifier = facade.specifierOf(file, specifiers, "import");
    const required = () => nodeModule.createRequire(file)(file);
    // By then the app's own import has run it.
    if (specifier) beforeNextRun(() => wrapExports(specifier, safely(specifier, required), true));
  }
}

/** A copy, because neither a module namespace nor the getters that compilers emit can be assigned to. */
function applied(hook: PackageHook, exports: Exports, host: BoundaryHost, isLate: boolean): unknown {
  hook.onLoad?.(exports, host, isLate);
  if (!hook.wrap) return exports;
  if (typeof exports === "function") return hook.wrap.default?.(exports) ?? exports;
  const properties = Object.getOwnPropertyDescriptors(exports);
  for (const [name, wrap] of Object.entries(hook.wrap)) {
    if (typeof exports[name] === "function") properties[name] = plainProperty(wrap(exports[name] as AnyFunction));
  }
  return Object.create(Object.getPrototypeOf(exports), properties);
}

function hookImport(hooks: PackageHook[], isInstalled: () => boolean): void {
  const plan: facade.FacadePlan = Object.fromEntries(
    hooks.flatMap(({ specifiers, wrap = {} }) => specifiers.map((specifier) => [specifier, Object.keys(wrap)])),
  );
  if (nodeModule.registerHooks && inThreadHooksWork()) {
    facade.initialize(plan);
    nodeModule.registerHooks({ resolve: facade.resolve, load: facade.load });
  }
  // These hooks cost a thread, and a round trip to it for each import.
  else if (isInstalled()) nodeModule.register(ownUrl("import-hooks"), { data: plan });
}

/**
 * Node links all of a program's static imports before it runs the first, so no loader hook of ours has seen those. Only
 * the inspector lists them. It opens no port.
 */
function linkedModules(): string[] {
  const session = new (process.getBuiltinModule("node:inspector").Session)();
  const files: string[] = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { url, isModule } }) => {
    if (isModule && url.startsWith("file:")) files.push(fileURLToPath(url));
  });
  session.post("Debugger.enable");
  session.disconnect();
  return files;
}

function inThreadHooksWork(): boolean {
  const [major = 0, minor = 0, patch = 0] = process.versions.node.split(".").map(Number);
  const since = IN_THREAD_SINCE[major];
  return since ? (minor - since[0] || patch - since[1]) >= 0 : major >= IN_THREAD_ALWAYS;
}

/** Whether any of these packages can be reached from the project, the working directory or the entry script. */
function anyInstalled(hooks: PackageHook[], root: string): boolean {
  // Yarn's Plug'n'Play has no folders to look in.
  if (process.versions.pnp || process.env.NODE_OPTIONS?.includes(".pnp.")) return true;
  const script = process.argv[1];
  const starts = [root, process.cwd(), ...(script && fs.existsSync(script) ? [fs.realpathSync(script)] : [])];
  const folders = [...new Set(starts.flatMap(withFoldersAbove))]
    .map((folder) => path.join(folder, "node_modules"))
    .filter((folder) => fs.existsSync(folder))
    // pnpm keeps the dependencies of dependencies here.
    .flatMap((folder) => [folder, path.join(folder, ".pnpm/node_modules")]);
  const wanted = hooks.flatMap(({ specifiers, dependents = [] }) => [...specifiers, ...dependents]);
  const names = [...new Set(wanted.map(packageOf))];
  return folders.some((folder) => names.some((name) => fs.existsSync(path.join(folder, name))));
}

function packageOf(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}
