import path from "node:path";
import { pathToFileURL } from "node:url";
import type { JsonObject } from "../base/json.js";

let hasGuest = false;

export function isTypeScript(file: string): boolean {
  return /\.[cm]?tsx?$/.test(file);
}

/** Loads a module of the user's, such as a scorer or adapters, into our own process. */
export async function importGuest(file: string): Promise<JsonObject> {
  hasGuest = true;
  const url = pathToFileURL(path.resolve(file)).href;
  if (!isTypeScript(file)) return import(url);
  const { tsImport } = await import("tsx/esm/api");
  return tsImport(url, import.meta.url);
}

/** A guest may have opened a pool that nobody will close. An exit drops output that a pipe has not taken, so it waits. */
export function exitDespiteGuests(): void {
  if (hasGuest) process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
