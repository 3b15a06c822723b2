/** Puts the user's own secrets back into a stored file, from their copy of the same file. */
import { placeholdersIn, withoutTags } from "../../exporters/redaction/placeholder.js";
import { asObject, isObject, parseJson } from "../base/json.js";

/** `own` is the user's copy, and `ownRedacted` is that copy as a session would store it. What is not found stays hidden. */
export function restoreSecrets(stored: string, own: string, ownRedacted: string): string {
  if (withoutTags(stored) === withoutTags(ownRedacted)) return own;
  const byLine = restoreLines(stored, own.split("\n"), ownRedacted.split("\n"));
  const json = placeholdersIn(byLine).length > 0 && parseJson(byLine);
  if (!isObject(json)) return byLine;
  const restored = restoreValues(json, parseJson(own.trimStart()));
  if (JSON.stringify(restored) === JSON.stringify(json)) return byLine;
  return JSON.stringify(restored, null, /^[ \t]+/m.exec(stored)?.[0]) + (/\r?\n$/.exec(stored)?.[0] ?? "");
}

function restoreLines(stored: string, plain: string[], hidden: string[]): string {
  if (hidden.length !== plain.length) return stored;
  const lines = new Map<string, string | undefined>();
  // Two secrets that read the same once hidden cannot be told apart.
  for (const [at, line] of hidden.entries())
    for (const form of new Set([line, withoutTags(line)]))
      lines.set(form, lines.has(form) && lines.get(form) !== plain[at] ? undefined : plain[at]);
  return stored
    .split("\n")
    .map((line) => lines.get(line) ?? lines.get(withoutTags(line)) ?? line)
    .join("\n");
}

function restoreValues(stored: unknown, own: unknown): unknown {
  if (typeof stored === "string") return typeof own === "string" && placeholdersIn(stored).length > 0 ? own : stored;
  // An item of a list is known only by its place, where another service's key may be by now.
  if (!isObject(stored)) return stored;
  return Object.fromEntries(
    Object.entries(stored).map(([key, value]) => [key, restoreValues(value, asObject(own)[key])]),
  );
}
