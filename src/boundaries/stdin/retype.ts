import type { Interface } from "node:readline";
import type { Readable } from "node:stream";
import { CTRL_D, type Fragment, type Input } from "../../session/stdin.js";

const ESCAPE = "\u001b";

/** The keys that give `input` in raw mode, one for each read. */
export function keysOf(input: Input): string[] {
  const { text, end, keys } = fragmentOf(input);
  return keys ?? [...text.replaceAll("\n", "\r"), ...(end ? [end] : [])];
}

/** Types into readline all at once, as lines that were pasted together must come with nothing between them. */
export function typeInto(editor: Interface, stream: Readable, input: Input): void {
  const { text, end, keys } = fragmentOf(input);
  const missing = keys ? [] : [...keepWhatFits(editor, text), ...(end ? [end] : [])];
  for (const key of keys ?? missing) {
    // Readline would wait half a second to see whether a sequence follows, and take the next key for one.
    if (key === ESCAPE) {
      stream.emit("keypress", undefined, { sequence: key, name: "escape", ctrl: false, meta: true, shift: false });
    } else if (key === "\t" && !keys && key !== end) {
      // Part of the line, so not a request for completion.
      Object.assign(editor, { line: editor.line + key, cursor: editor.cursor + 1 });
    } else {
      stream.emit("data", stream.readableEncoding ? key : Buffer.from(key));
    }
  }
}

/** The line may hold something already, such as a default. Returns the text that is still to be typed. */
function keepWhatFits(editor: Interface, text: string): string {
  if (editor.cursor < editor.line.length) editor.write(null, { ctrl: true, name: "e" });
  if (text.startsWith(editor.line)) return text.slice(editor.line.length);
  editor.write(null, { ctrl: true, name: "u" });
  return text;
}

function fragmentOf(input: Input): Fragment {
  if (input === null) return { text: "", end: CTRL_D };
  if (Buffer.isBuffer(input)) return { text: input.toString() };
  return typeof input === "string" ? { text: input, end: "\r" } : input;
}
