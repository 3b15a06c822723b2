/** Modules of the user's that a flag names: handlers, scorers and adapters. */
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { RewindError } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import { ownPath } from "../base/own-files.js";
import { isSandboxed, nodeModule } from "../boundaries/package-hooks/sandbox.js";

const PYTHON_HANDLER = "import sys, rewind_otel.handler as it; it.main(*sys.argv[1:])";

let hasLoadedUserModule = false;

function isTypeScript(file: string): boolean {
  return /\.[cm]?tsx?$/.test(file);
}

/** Loads a module of the user's, such as a scorer or adapters, into our own process. */
export async function importUserModule(file: string): Promise<JsonObject> {
  hasLoadedUserModule = true;
  const url = pathToFileURL(path.resolve(file)).href;
  // Jest's sandbox has no `import()`.
  if (isSandboxed) return requireOutside(path.resolve(file));
  if (!isTypeScript(file)) return import(/* webpackIgnore: true */ url);
  const { tsImport } = await import(/* webpackIgnore: true */ "tsx/esm/api");
  return tsImport(url, import.meta.url);
}

function requireOutside(file: string): JsonObject {
  const require = nodeModule.createRequire(ownPath("index"));
  return isTypeScript(file) ? require("tsx/cjs/api").require(file, file) : require(file);
}

/**
 * The user's module may have opened a pool or a timer that would keep the process alive, so this ends it. It waits for
 * the output first, since exiting drops what a pipe has not yet taken.
 */
export function exitAfterUserModules(): void {
  if (hasLoadedUserModule) process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}

/** `MODULE#EXPORT`, with the module as a path from the working directory. */
export function parseExport(given: string): { file: string; name: string } {
  const [, module = given, name = "default"] = /^(.*)#([^#/\\]+)$/s.exec(given) ?? [];
  const file = path.resolve(module);
  if (fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return { file, name };
  throw new RewindError("BAD_INPUT", `There is no module at ${module}.`, {
    next: "Give a file and its export, as in ./agent.ts#handle.",
  });
}

/** A handler runs in a process of its own, like any agent: so its imports are guarded, and it cannot outlive the run. */
export function handlerCommand(given: string, env: NodeJS.ProcessEnv, cwd = process.cwd(), python?: string): string[] {
  const { file, name } = parseExport(given);
  if (file.endsWith(".py")) return [projectPython(env, cwd, python), "-c", PYTHON_HANDLER, file, name];
  const loader = isTypeScript(file)
    ? ["--import", pathToFileURL(nodeModule.createRequire(ownPath("index")).resolve("tsx")).href]
    : [];
  return [process.execPath, ...loader, ownPath("handler-host"), file, name];
}

/** That of the active environment, else of the project's `.venv`, else `otherwise`. */
export function projectPython({ VIRTUAL_ENV = "" }: NodeJS.ProcessEnv, cwd: string, otherwise = "python3"): string {
  const python = path.resolve(cwd, VIRTUAL_ENV || ".venv", "bin/python");
  return fs.existsSync(python) ? python : otherwise;
}
