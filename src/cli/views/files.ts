import { counted } from "../../base/quantities.js";
import { safeLine, safeText } from "../../base/safe-text.js";
import type { FileDiff } from "../../inspect/diff/file-diff.js";
import { clip, type Screen, type Style } from "../terminal.js";

const LINE_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan", "\\": "dim" };

/** For a view that has little room. `more` says how to see the rest. */
export interface Shortening {
  files: number;
  lines: number;
  more: string;
}

/** A heading for each file, and its diff. With no `shortening`, nothing is left out or clipped. */
export function fileLines(files: FileDiff[], margin: string, screen: Screen, shortening?: Shortening): string[] {
  const line = (text: string, style?: Style) =>
    margin + screen.paint(style, shortening ? clip(text.replaceAll("\t", "  "), screen.columns - margin.length) : text);
  const rest = (count: number, noun: string, indent = "") =>
    shortening && count > 0 ? [line(`${indent}… ${counted(count, noun)} (${shortening.more})`, "dim")] : [];

  const shown = files.slice(0, shortening?.files);
  const blocks = shown.flatMap(({ path, change, summary, diff }) => {
    const lines = diff ? safeText(diff).split("\n") : [];
    const kept = lines.slice(0, shortening?.lines);
    return [
      line(`± ${safeLine(path)}: ${change}, ${summary}`, "bold"),
      ...kept.map((text) => line(`  ${text}`, LINE_STYLES[text.charAt(0)])),
      ...rest(lines.length - kept.length, "more line", "  "),
    ];
  });
  return [...blocks, ...rest(files.length - shown.length, "more file")];
}
