import path from "node:path";
import { pathToFileURL } from "node:url";
import type { JsonObject } from "../base/json.js";

let hasLoadedUserModule = false;

export function isTypeScript(file: string): boolean {
  return /\.[cm]?tsx?$/.test(file);
}

/** Loads a module of the user's, such as a scorer or adapters, into our own process. */
export async function importUserModule(file: string): Promise<JsonObject> {
  hasLoadedUserModule = true;
  const url = pathToFileURL(path.resolve(file)).href;
  if (!isTypeScript(file)) return import(/* webpackIgnore: true */ url);
  const { tsImport } = await import(/* webpackIgnore: true */ "tsx/esm/api");
  return tsImport(url, import.meta.url);
}

/**
 * The user's module may have opened a pool or a timer that would keep the process alive, so this ends it. It waits for
 * the output first, since exiting drops what a pipe has not yet taken.
 */
export function exitAfterUserModules(): void {
  if (hasLoadedUserModule) process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
