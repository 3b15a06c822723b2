import { structuredPatch } from "diff/lib/patch/create.js";
import { fileSize } from "../../base/quantities.js";
import { type FileChange, type FileState, isExecutable } from "../../session/changes.js";

const CONTEXT_LINES = 3;
/** Past these a diff is slow to make and useless to read. */
const MAX_EDITS = 2000;
const MAX_DIFF_LENGTH = 200_000;

export interface FileDiff {
  /** From the project's folder. */
  path: string;
  change: "added" | "removed" | "changed";
  /** The hunks of a unified diff. Null when no line changed, and for a file that is binary, too large or not stored. */
  diff: string | null;
  /** As in `+3 -1`, or `binary, 2.0 kB → 2.4 kB`. */
  summary: string;
}

export function diffFile({ path, before, after }: FileChange): FileDiff {
  const change = before.type === "absent" ? "added" : after.type === "absent" ? "removed" : "changed";
  const { diff = null, summary } = compareContent(before, after);
  const hasNewMode = after.type !== "absent" && isExecutable(before) !== isExecutable(after);
  const mode = hasNewMode ? `, ${isExecutable(after) ? "now" : "no longer"} executable` : "";
  return { path, change, diff, summary: summary + mode };
}

function compareContent(...states: [FileState, FileState]): { diff?: string; summary: string } {
  const lacking = states.findLast((state) => state.type === "lacking");
  if (lacking) return { summary: `not stored: ${lacking.why}` };
  const contents = states.flatMap((state) => (state.type === "file" ? state.content : []));
  const sizes = contents.map(({ data, encoding }) => fileSize(Buffer.byteLength(data, encoding))).join(" → ");
  if (contents.some(({ data, encoding }) => encoding !== "utf8" || data.includes("\0")))
    return { summary: `binary, ${sizes}` };

  const lines = diffLines(textOf(states[0]), textOf(states[1]));
  const diff = lines?.join("\n") ?? "";
  if (!lines || diff.length > MAX_DIFF_LENGTH) return { summary: `too large to show, ${sizes}` };
  const count = (mark: string) => lines.filter((line) => line.startsWith(mark)).length;
  const isRedacted = states.some((state) => state.type === "file" && state.redacted);
  return { diff: diff || undefined, summary: `+${count("+")} -${count("-")}${isRedacted ? ", secrets hidden" : ""}` };
}

function textOf(state: FileState): string {
  if (state.type === "link") return `a link to ${state.target}\n`;
  return state.type === "file" ? state.content.data : "";
}

function diffLines(before: string, after: string): string[] | undefined {
  // An empty range is numbered by the line before it.
  const range = (start: number, length: number) => `${length === 0 ? start - 1 : start},${length}`;
  const patch = structuredPatch("", "", before, after, "", "", { context: CONTEXT_LINES, maxEditLength: MAX_EDITS });
  return patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    ...lines,
  ]);
}
