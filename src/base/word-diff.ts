// Not the index, whose twenty modules `replay` would load before the agent starts.
import { diffWordsWithSpace } from "diff/lib/diff/word.js";

/** Past this many edits a word diff is slow to make and useless to read. */
const MAX_EDITS = 2000;

export interface DiffPiece {
  change: "same" | "removed" | "added";
  text: string;
}

export function wordDiff(before: string, after: string): DiffPiece[] {
  const piece = (change: DiffPiece["change"], text: string) => ({ text, change });
  const changes = diffWordsWithSpace(before, after, { maxEditLength: MAX_EDITS });
  if (!changes) return [piece("removed", before), piece("added", after)];
  return changes.map(({ value, added, removed }) => piece(added ? "added" : removed ? "removed" : "same", value));
}

/** In git's notation, which needs no colour: `[-removed-]{+added+}`. */
export function markPiece({ change, text }: DiffPiece): string {
  if (change === "same") return text;
  return change === "removed" ? `[-${text}-]` : `{+${text}+}`;
}
