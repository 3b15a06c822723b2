import type { RowId } from "./row-id.js";

const BEFORE = 24;
const AFTER = 120;

export type Hit = ReturnType<typeof findText>[number];
export type RowText = { id: RowId; text: string };

/** Matches the text as it is typed, in any case. The group keeps the matches in a `split`. */
export function patternOf(query: string): RegExp {
  return new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
}

/** This runs in the server, and in the page of a report. */
export function findText(texts: RowText[], query: string): { id: RowId; snippet: string }[] {
  const pattern = patternOf(query);
  return texts.flatMap(({ id, text }) => {
    const at = text.search(pattern);
    if (at < 0) return [];
    const around = text.slice(Math.max(0, at - BEFORE), at + query.length + AFTER).replace(/\s+/g, " ");
    return [{ id, snippet: `${at > BEFORE ? "…" : ""}${around}` }];
  });
}
