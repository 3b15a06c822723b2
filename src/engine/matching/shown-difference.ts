import type { JsonDifference } from "../../base/json-difference.js";
import { formatPath } from "../../base/json-path.js";
import type { ShownDifference } from "../drift.js";
import { ignoreHint } from "./volatile.js";

const BEFORE = 80;
const AFTER = 400;

/** Prompts run to megabytes, so only the text around the first change is kept. */
export function showDifference(difference: JsonDifference, path = formatPath(difference.path)): ShownDifference {
  const bothText = typeof difference.expected === "string" && typeof difference.actual === "string";
  const [expected, actual] = [difference.expected, difference.actual].map((value) =>
    bothText ? String(value) : asJson(value),
  );
  let same = 0;
  while (expected !== undefined && same < expected.length && expected[same] === actual?.[same]) same++;
  return { path, expected: around(expected, same), actual: around(actual, same), hint: ignoreHint(difference) };
}

function asJson(value: unknown): string | undefined {
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));
}

function around(text: string | undefined, at: number): string | undefined {
  if (text === undefined) return undefined;
  const start = Math.max(0, at - BEFORE);
  const end = at + AFTER;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`.toWellFormed();
}
