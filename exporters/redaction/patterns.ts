import { around, type Edit, overlapping, withoutOverlaps } from "./edits.js";
import { locatePlaceholders, type PlaceholderAt, placeholder } from "./placeholder.js";

const NAME = "PATTERN";

/** The matches of the user's own patterns, less any placeholders that they cover. */
export function findPatterns(text: string, patterns: RegExp[]): Edit[] {
  if (patterns.length === 0) return [];
  const present = locatePlaceholders(text);
  const matches = withoutOverlaps(patterns.flatMap((pattern) => matchesOf(pattern, text, present)));
  return matches.flatMap((match) => around(match, present));
}

function matchesOf(pattern: RegExp, text: string, present: PlaceholderAt[]): Edit[] {
  const matches: Edit[] = [];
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
    else matches.push({ start, end, text: placeholder(NAME) });
  }
  return matches;
}

function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}
