/**
 * Lets `import` find code that is only in the overlay, or that the agent names by a recorded root folder. On older
 * versions of Node this file runs in the loader's own thread, so it imports nothing of ours.
 */
import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

// Taken now, so that these calls are not seen as the agent's.
const { existsSync, openSync, readFileSync, closeSync } = fs;

export interface ModulePlaces {
  /** Holds a link to each module that the run has written, named by `linkTo`. */
  links: string;
  /** Each root folder that the agent knows by another name. */
  shownFolders: [actual: string, shown: string][];
}

type Next<Result> = (target: string, context: object) => Result;

let places: ModulePlaces;

export function initialize(given: ModulePlaces): void {
  places = given;
}

export function linkTo(file: string): string {
  return path.join(places.links, hash("sha1", file));
}

export function actualPath(file: string): string {
  const pairs = places.shownFolders.flatMap(
    ([actual, shown]) =>
      [
        [actual, actual],
        [shown, actual],
      ] as const,
  );
  const [from = "", to = ""] =
    pairs.sort(([a], [b]) => b.length - a.length).find(([one]) => file.startsWith(one + path.sep)) ?? [];
  // The agent may be installed in a folder that was a root when recording.
  const isInstalled = file.includes(`${path.sep}node_modules${path.sep}`) && existsSync(path.dirname(file));
  return isInstalled ? file : to + file.slice(from.length);
}

export function isWritten(file: string): boolean {
  return existsSync(linkTo(file));
}

export function resolve(specifier: string, context: { parentURL?: string }, next: Next<unknown>): unknown {
  const url = /^(\.{0,2}\/|file:)/.test(specifier) ? URL.parse(specifier, context.parentURL ?? "file:///") : null;
  if (url?.protocol !== "file:") return next(specifier, context);
  const [given, suffix] = [fileURLToPath(url), url.search + url.hash];
  // A relative path starts from a module that is where it says.
  const file = specifier.startsWith(".") ? given : actualPath(given);
  if (isWritten(file)) return { url: pathToFileURL(file).href + suffix, shortCircuit: true };
  const moved = specifier.startsWith("file:") || suffix ? pathToFileURL(file).href + suffix : file;
  return next(file === given ? specifier : moved, context);
}

export function load(url: string, context: object, next: Next<unknown>): unknown {
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!isWritten(file)) return next(url, context);
  const descriptor = openSync(linkTo(file), "r");
  const source = readFileSync(descriptor);
  closeSync(descriptor);
  return next(url, { ...context, source });
}
