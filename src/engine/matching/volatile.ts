import type { JsonDifference } from "../../base/json-difference.js";
import { formatPath } from "../../base/json-path.js";
import type { IgnoreHint } from "../drift.js";
import { Ignore } from "./ignore.js";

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
export function ignoreHint(difference: JsonDifference): IgnoreHint | undefined {
  const pairs = VOLATILE.flatMap((a, index) =>
    VOLATILE.slice(index + 1).map((b) => ({ looksLike: "a time or an id", pattern: `${a.pattern}|${b.pattern}` })),
  );
  const found = [...VOLATILE, ...pairs].find(({ pattern }) =>
    new Ignore({ patterns: [pattern] }).tolerates(difference),
  );
  if (!found) return undefined;
  const wholeValue = new Ignore({ patterns: [found.pattern] }).mask(String(difference.actual)) === "";
  return wholeValue && difference.path.length > 0
    ? { looksLike: found.looksLike, option: "ignore", value: formatPath(difference.path) }
    : { looksLike: found.looksLike, option: "ignorePattern", value: found.pattern };
}
