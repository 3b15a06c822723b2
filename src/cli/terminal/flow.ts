import type { Screen, Style } from "./output.js";
import { characters, widthOf } from "./text.js";

/** Safe, unpainted text, which may have line ends. */
interface StyledText {
  text: string;
  style?: Style;
}

interface FlowedLine {
  painted: string;
  width: number;
}

/** Breaks styled text into lines of at most `width` columns: between words, and inside one that fits on no line. */
export function flow(texts: StyledText[], width: number, screen: Screen): FlowedLine[] {
  let line: FlowedLine = { painted: "", width: 0 };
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
