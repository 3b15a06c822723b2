const BEFORE = 24;
const AFTER = 120;

/** A row by its span, or a turn that has no step. */
export type RowText = { span?: string; turn?: number; text: string };
type Hit = Omit<RowText, "text"> & { snippet: string };

/**
 * Matches the text in any case, as it is typed and as JSON may hold it: escaped, to any depth, and in any layout. The
 * group keeps the matches in a `split`.
 */
export function patternOf(query: string): RegExp {
  const source = query.replace(/\\*["/]|\\+|[:,]\s*|\s+|./gs, (piece) => {
    const slashes = piece.lastIndexOf("\\") + 1;
    // Only at the start of a run of backslashes, or a long run would be tried from each of its places.
    if (/^[\\"/]/.test(piece)) return `(?<!\\\\)\\\\{${slashes},}${piece.slice(slashes)}`;
    if (/^[:,]/.test(piece)) return `${piece.trim()}(?:\\s|\\\\+[nrt])*?`;
    if (/^\s/.test(piece)) return "(?:\\s|\\\\+[nrt])+";
    const code = `u${piece.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return piece < "\x80" ? `\\${code}` : `(?:\\${code}|\\\\+${code})`;
  });
  return new RegExp(`(${source})`, "i");
}

/** This runs in the server, and in the page of a report. */
export function findText(texts: RowText[], query: string): Hit[] {
  const pattern = patternOf(query);
  return texts.flatMap(({ text, ...place }) => {
    const at = text.search(pattern);
    if (at < 0) return [];
    const around = text.slice(Math.max(0, at - BEFORE), at + query.length + AFTER).replace(/\s+/g, " ");
    return [{ ...place, snippet: `${at > BEFORE ? "…" : ""}${around}` }];
  });
}
