export interface Range {
  start: number;
  end: number;
}

/** A value to hide, and the name for its placeholder. */
export interface Match extends Range {
  name: string;
}

/** Put `text`, which is always ASCII, in place of a range. Lists of edits are in order and never overlap. */
export interface Edit extends Range {
  text: string;
}

/** Ordinary text needs two to five passes. Only a pattern that feeds on the placeholders' own edges gets this far. */
const MAX_PASSES = 16;

/** Edits `text` until `find` has nothing more to say, which is what makes redacting twice the same as redacting once. */
export function settle(text: string, find: (text: string, pass: number) => Edit[], pass = 0): string {
  const edits = pass < MAX_PASSES ? find(text, pass) : [];
  return edits.length === 0 ? text : settle(applyEdits(text, edits), find, pass + 1);
}

export function shifted(edit: Edit, by: number): Edit {
  return { start: edit.start + by, end: edit.end + by, text: edit.text };
}

/** Makes a list of edits from matches in any order. The earliest and longest wins, and the others keep what is left. */
export function withoutOverlaps<T extends Range>(matches: T[]): T[] {
  const edits: T[] = [];
  let covered = 0;
  for (const match of matches.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (match.end <= covered) continue;
    edits.push({ ...match, start: Math.max(match.start, covered) });
    covered = match.end;
  }
  return edits;
}

/** The parts of `edit` that lie outside every one of `kept`. */
export function around<T extends Range>(edit: T, kept: Range[]): T[] {
  const parts: T[] = [];
  let start = edit.start;
  for (const range of overlapping(kept, edit)) {
    if (range.start > start) parts.push({ ...edit, start, end: range.start });
    start = range.end;
  }
  if (start < edit.end) parts.push({ ...edit, start });
  return parts;
}

/** Those of `ranges`, which are in order and disjoint, that share a position with `range`. */
export function overlapping<T extends Range>(ranges: T[], range: Range): T[] {
  const first = firstWhere(ranges, ({ end }) => end > range.start);
  const after = firstWhere(ranges, ({ start }) => start >= range.end);
  return ranges.slice(first, after);
}

/** Binary search: `holds` must be false for some leading items and true for all the rest. */
export function firstWhere<T>(items: T[], holds: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(items[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function applyEdits(text: string, edits: Edit[]): string {
  const parts = edits.map(({ start, text: added }, index) => text.slice(edits[index - 1]?.end ?? 0, start) + added);
  return [...parts, text.slice(edits.at(-1)?.end)].join("");
}
