/** Measures, clips and wraps text for a terminal, where a character may take two columns or none. */
import { withFlags } from "../base/advice.js";
import { SEPARATOR } from "../base/quantities.js";
import { safeLine } from "../base/safe-text.js";
import type { Screen, Style } from "./output.js";

export type { Screen, Style };

/** For the pieces of a word diff. */
export const PIECE_STYLES = { same: undefined, removed: "red", added: "green" } as const;

/** ASCII and our own symbols, each a column by itself. Text with only these needs no segmenter, which is slow to start. */
const NARROW = /^[ -~·…‹›→≥─│└┼✗]*$/;
const WIDE =
  /^[\u1100-\u115f\u2e80-\u303e\u3041-\ua4cf\ua960-\ua97f\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{1b000}-\u{1b2ff}\u{20000}-\u{3fffd}]|\p{Emoji_Presentation}|\p{Emoji}\ufe0f/u;
const INVISIBLE = /^[\p{Mark}\p{Default_Ignorable_Code_Point}]+$/u;

let segmenter: Intl.Segmenter | undefined;

/** The columns that unpainted text takes. */
export function widthOf(text: string): number {
  if (NARROW.test(text)) return text.length;
  return [...characters(text)].reduce((width, character) => width + characterWidth(character), 0);
}

/** At most `width` columns of one unpainted line, ending in an ellipsis when it was cut. */
export function clip(text: string, width: number): string {
  if (width < 1) return "";
  let used = 0;
  let kept = "";
  for (const character of characters(text)) {
    used += characterWidth(character);
    if (used > width) return `${kept}…`;
    if (used < width) kept += character;
  }
  return text;
}

export function pad(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - widthOf(text)));
}

export function indent(text: string, prefix = "  "): string {
  return text.replace(/^(?=.)/gm, prefix);
}

/** Blocks of lines, with a blank line between them. An empty block is left out. */
export function paragraphs(blocks: string[][]): string {
  return blocks.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}

function* characters(text: string): Generator<string> {
  if (NARROW.test(text)) return yield* text;
  segmenter ??= new Intl.Segmenter();
  for (const { segment } of segmenter.segment(text)) yield segment;
}

function characterWidth(character: string): number {
  if (INVISIBLE.test(character)) return 0;
  // Some terminals, tmux among them, draw a skin tone beside its emoji. Too short a line is the lesser fault.
  if (/.\p{Emoji_Modifier}/u.test(character)) return 4;
  return WIDE.test(character) ? 2 : 1;
}

/** Breaks a message between words. A word that is too long stays whole, so that it can be copied. */
export function wrap(message: string, width: number): string[] {
  return fill(safeLine(withFlags(message)).split(" "), width, " ");
}

/** Joins unpainted pieces into as few lines as fit, never breaking inside a piece. */
export function fill(pieces: string[], width: number, separator = SEPARATOR): string[] {
  const lines: string[] = [];
  for (const piece of pieces) {
    const joined = `${lines.at(-1)}${separator}${piece}`;
    if (lines.length > 0 && widthOf(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(piece);
  }
  return lines;
}

/** Breaks safe, unpainted texts into lines of at most `width` columns: between words, or inside one that fits on none. */
export function flow(texts: { text: string; style?: Style }[], width: number, screen: Screen) {
  let line = { painted: "", width: 0 };
  const lines = [line];
  for (const { text, style } of texts) {
    const words = text.replaceAll("\t", "  ").match(/\n| |[^\n ]+/g) ?? [];
    for (const word of words.flatMap((whole) => (widthOf(whole) > width ? [...characters(whole)] : whole))) {
      if (word === "\n" || line.width + widthOf(word) > width) {
        line = { painted: "", width: 0 };
        lines.push(line);
        if (word === "\n" || word === " ") continue;
      }
      line.painted += word === " " ? word : screen.paint(style, word);
      line.width += widthOf(word);
    }
  }
  return lines;
}
