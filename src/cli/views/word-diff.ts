import { counted } from "../../base/quantities.js";
import { type DiffPiece, markPiece } from "../../base/word-diff.js";
import { joinPhrases } from "../../operations/for-views.js";
import { flow, type Screen, safeText } from "../terminal.js";

const STYLES = { same: undefined, removed: "red", added: "green" } as const;
/** Characters kept on each side of a change. */
const CONTEXT = 60;
const MAX_LINES = 12;

export function wordDiffLines(pieces: DiffPiece[], width: number, screen: Screen, full: boolean): string[] {
  const runs = joinPhrases(pieces).map((piece, index, all) => {
    const text =
      full || piece.change !== "same" ? piece.text : shortened(piece.text, index > 0, index < all.length - 1);
    return { text: safeText(markPiece({ ...piece, text })), style: STYLES[piece.change] };
  });
  const lines = flow(runs, width, screen).map(({ painted }) => painted.trimEnd());
  if (full || lines.length <= MAX_LINES + 1) return lines;
  const rest = `… ${counted(lines.length - MAX_LINES, "more line")} (--full)`;
  return [...lines.slice(0, MAX_LINES), screen.paint("dim", rest)];
}

function shortened(text: string, afterChange: boolean, beforeChange: boolean): string {
  if (text.length <= CONTEXT * 3) return text;
  const start = afterChange ? text.slice(0, CONTEXT).replace(/\s\S*$|\p{Surrogate}$/u, "") : "";
  const end = beforeChange ? text.slice(-CONTEXT).replace(/^\S*\s|^\p{Surrogate}/u, "") : "";
  return [start, "…", end].filter(Boolean).join(" ");
}
