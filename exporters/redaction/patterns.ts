import { splitsPair } from "../format/delta.js";
import { type Match, overlapping } from "./edits.js";
import { locatePlaceholders, type PlaceholderAt } from "./placeholder.js";

const NAME = "PATTERN";

/** The matches of the user's own patterns, which may overlap. */
export function findPatterns(text: string, patterns: RegExp[]): Match[] {
  if (patterns.length === 0) return [];
  const present = locatePlaceholders(text);
  return patterns.flatMap((pattern) => matchesOf(pattern, text, present));
}

function matchesOf(pattern: RegExp, text: string, present: PlaceholderAt[]): Match[] {
  const matches: Match[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const start = match.index - (splitsPair(text, match.index) ? 1 : 0);
    const end = pattern.lastIndex + (splitsPair(text, pattern.lastIndex) ? 1 : 0);
    const covered = overlapping(present, { start, end });
    const first = covered[0];
    const last = covered.at(-1);
    // A match that exists only thanks to a placeholder's letters would eat further into the text on every pass.
    if (match[0] === "") pattern.lastIndex = end + (splitsPair(text, end + 1) ? 2 : 1);
    else if (first && first.start <= start) pattern.lastIndex = first.end;
    else if (last?.name === NAME && last.end > end) pattern.lastIndex = last.end;
    else matches.push({ start, end, name: NAME });
  }
  return matches;
}
