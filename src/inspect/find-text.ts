const BEFORE = 24;
const AFTER = 120;

export type Hit = ReturnType<typeof findText>[number];

/** Matches the text as it is typed, in any case. The group keeps the matches in a `split`. */
export function patternOf(query: string): RegExp {
  return new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
}

/** `texts` has one entry for each step. This runs in the server, and in the page of a report. */
export function findText(texts: string[], query: string): { step: number; snippet: string }[] {
  const pattern = patternOf(query);
  return texts.flatMap((text, step) => {
    const at = text.search(pattern);
    if (at < 0) return [];
    const around = text.slice(Math.max(0, at - BEFORE), at + query.length + AFTER).replace(/\s+/g, " ");
    return [{ step, snippet: `${at > BEFORE ? "…" : ""}${around}` }];
  });
}
