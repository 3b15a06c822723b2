import type { DiffPiece } from "../../base/word-diff.js";

/** Changed words with only a space between them read better as one phrase removed and one added. */
export function joinPhrases(pieces: DiffPiece[]): DiffPiece[] {
  const joined: DiffPiece[] = [];
  let [removed, added] = ["", ""];
  const endPhrase = () => {
    joined.push({ change: "removed", text: removed }, { change: "added", text: added });
    [removed, added] = ["", ""];
  };
  for (const [index, { change, text }] of pieces.entries()) {
    const isLink = text === " " && index > 0 && index < pieces.length - 1;
    if (change === "same" && !isLink) {
      endPhrase();
      joined.push({ change, text });
      continue;
    }
    if (change !== "added") removed += text;
    if (change !== "removed") added += text;
  }
  endPhrase();
  return joined.filter(({ text }) => text !== "");
}
