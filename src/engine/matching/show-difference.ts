/** A difference as a drift report shows it. */
import { formatPath, type JsonDifference } from "../../base/json-difference.js";
import type { IgnoreHint, ShownDifference } from "../drift.js";
import { Ignore } from "./ignore.js";

/** How many characters a drift report shows before and after the first one that differs. */
const BEFORE = 80;
const AFTER = 400;

/** Prompts run to megabytes, so only the text around the first change is kept. */
export function showDifference(difference: JsonDifference, path = formatPath(difference.path)): ShownDifference {
  const bothText = typeof difference.expected === "string" && typeof difference.actual === "string";
  const asText = (value: unknown) => (bothText ? String(value) : asJson(value));
  const [expected, actual] = [difference.expected, difference.actual].map(asText);
  let same = 0;
  while (expected !== undefined && same < expected.length && expected[same] === actual?.[same]) same++;
  return { path, expected: around(expected, same), actual: around(actual, same), hint: ignoreHint(difference) };
}

export function showHeaderDifference(difference: JsonDifference & { name: string }): ShownDifference {
  const shown = showDifference(difference, `the header ${difference.name}`);
  return { ...shown, hint: shown.hint && { ...shown.hint, option: "ignoreHeader", value: difference.name } };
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

const hex = (length: string) => `[0-9a-fA-F]{${length}}`;

/** Narrowest first. */
const VOLATILE = [
  { looksLike: "a time", pattern: "\\d{4}-\\d\\d-\\d\\d[T ][\\d:.]+Z?" },
  { looksLike: "a date", pattern: "\\d{4}-\\d\\d-\\d\\d" },
  { looksLike: "a time", pattern: "\\b\\d\\d?:\\d\\d(:\\d\\d)?\\b" },
  { looksLike: "a time", pattern: "\\b1\\d{9}(\\d{3}){0,3}\\b" },
  { looksLike: "an id", pattern: `${hex("8")}(-${hex("4")}){3}-${hex("12")}` },
  { looksLike: "an id", pattern: `(?<![0-9A-Za-z])${hex("8,")}\\b` },
  { looksLike: "an id", pattern: "\\b(?=[\\w-]*\\d)[\\w-]{16,}" },
];

/** When the two sides differ only in what looks like times or ids, the way to leave that out. */
function ignoreHint(difference: JsonDifference): IgnoreHint | undefined {
  const pairs = VOLATILE.flatMap((a, index) =>
    VOLATILE.slice(index + 1).map((b) => ({ looksLike: "a time or an id", pattern: `${a.pattern}|${b.pattern}` })),
  );
  const ignoring = (pattern: string) => new Ignore({ patterns: [pattern] });
  const found = [...VOLATILE, ...pairs].find(({ pattern }) => ignoring(pattern).tolerates(difference));
  if (!found) return undefined;
  const wholeValue = ignoring(found.pattern).mask(String(difference.actual)) === "";
  return wholeValue && difference.path.length > 0
    ? { looksLike: found.looksLike, option: "ignore", value: formatPath(difference.path) }
    : { looksLike: found.looksLike, option: "ignorePattern", value: found.pattern };
}
