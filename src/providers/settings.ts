/** The settings of a request that mean the same in several APIs, and where each API keeps them. */
import { isObject, type JsonObject } from "../base/json.js";
import { valueAt } from "../base/json-path.js";

/** Named as in Chat Completions, or else as in the API that has them. */
export type Setting =
  | "max_tokens"
  | "temperature"
  | "top_p"
  | "top_k"
  | "seed"
  | "stop"
  | "frequency_penalty"
  | "presence_penalty"
  | "n"
  | "parallel_tool_calls"
  | "reasoning_effort"
  | "verbosity"
  | "thinking"
  | "effort"
  | "thinking_level";

export interface BodyLayout {
  /** The path of each setting, or all its spellings with the usual one first. */
  settings: Partial<Record<Setting, string | string[]>>;
  /** The other paths that the neutral request holds. */
  content: string[];
  /** The names of the fields in a body's messages that affect the answer, and that neutral messages do not hold. */
  inMessages?(body: JsonObject): string[];
  /** Paths that have no effect on the answer. */
  inert?: string[];
  /** Paths that stand for input which only the provider has. */
  stored?: string[];
}

/** Something that a fork changed in a request, besides the user's edit, so that its target would take it. */
export interface Adjustment {
  /** A path in the request, or the name of a part of it. */
  path: string;
  change: string;
}

/** The path under which a conversion to another API is listed. */
export const CONVERSION = "api";

export type Note = (path: string, change: string) => void;

/** Adds to `adjustments`, and each only once. */
export function noteIn(adjustments: Adjustment[]): Note {
  return (path, change) => {
    if (!adjustments.some((one) => one.path === path && one.change === change)) adjustments.push({ path, change });
  };
}

export function settingsIn(layout: BodyLayout | undefined): [Setting, string[]][] {
  return Object.entries(layout?.settings ?? {}).map(([name, paths]) => [name as Setting, [paths].flat()]);
}

/** Where `body` has a setting, or else where it belongs. Nothing if the API lacks it. */
export function pathOf(layout: BodyLayout | undefined, name: string, body: JsonObject): string | undefined {
  const paths = settingsIn(layout).find(([setting]) => setting === name)?.[1] ?? [];
  const has = (path: string) => (valueAt(body, path) ?? undefined) !== undefined;
  return paths.find(has) ?? paths.find((path) => has(path.replace(/\.?[^.]+$/, ""))) ?? paths[0];
}

export function settingOf(layout: BodyLayout | undefined, name: Setting, body: JsonObject): unknown {
  const path = pathOf(layout, name, body);
  return path && (valueAt(body, path) ?? undefined);
}

/** Whether a field says nothing. */
export function isBlank(value: unknown): boolean {
  return typeof value === "object"
    ? Object.keys(value ?? {}).length === 0
    : [undefined, false, ""].includes(value as string);
}

export function knownPaths(layout: BodyLayout): string[] {
  return [...Object.values(layout.settings).flat(), ...layout.content, ...(layout.inert ?? [])];
}

/** The paths of what `body` says beyond what `layout` knows. */
export function unknownPaths(layout: BodyLayout, body: JsonObject, prefix = ""): string[] {
  const known = knownPaths(layout);
  return Object.entries(body).flatMap(([key, value]) => {
    const path = prefix + key;
    if (isBlank(value)) return [];
    const holdsKnown = isObject(value) && known.some((one) => one.startsWith(`${path}.`));
    if (holdsKnown) return unknownPaths(layout, value, `${path}.`);
    return known.includes(path) ? [] : [path];
  });
}
