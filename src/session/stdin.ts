import { isObject } from "../base/json.js";

export const STDIN = { kind: "input", name: "stdin" } as const;

/** How stdin behaved is kept among the draws, under package names that begin with this. It is not entropy. */
export const STDIN_NOTES = "node:stdin/";

export const CTRL_C = "\u0003";
export const CTRL_D = "\u0004";

/** Text that did not end as a line does. */
export interface Fragment {
  text: string;
  /** What came after the text: a key such as Ctrl-C, or another line end. */
  end?: string;
  /** The keys as they were pressed, kept when the agent watched them and typing `text` would not do the same. */
  keys?: string[];
}

/** The value of a stdin step. A string is a line without its line end, and null is the end of input. */
export type Input = string | null | Buffer | Fragment;

/** A stored value may have been edited, or come from a stranger. */
export function asInput(value: unknown): Input {
  if (value === null || typeof value === "string" || Buffer.isBuffer(value)) return value;
  if (!isObject(value)) return String(value);
  return {
    text: String(value.text ?? ""),
    end: typeof value.end === "string" ? value.end : undefined,
    keys: Array.isArray(value.keys) ? value.keys.map(String) : undefined,
  };
}

/** What a pipe would carry. */
export function inputBytes(input: Input): Buffer {
  if (Buffer.isBuffer(input)) return input;
  if (input === null) return Buffer.alloc(0);
  return Buffer.from(typeof input === "string" ? `${input}\n` : input.text + (input.end ?? ""));
}

const KEY_NAMES = new Map([
  ["\r", "Enter"],
  ["\n", "Enter"],
  ["\t", "Tab"],
  [" ", "Space"],
  ["\u007f", "Backspace"],
  ["\u001b", "Esc"],
  ["\u001b[A", "Up"],
  ["\u001b[B", "Down"],
  ["\u001b[C", "Right"],
  ["\u001b[D", "Left"],
]);

/** As in `hello`, `hel[Ctrl-C]` and `[end of input]`. */
export function describeInput(input: Input): string {
  if (input === null) return "[end of input]";
  if (typeof input === "string") return input === "" ? "[empty line]" : input;
  if (Buffer.isBuffer(input)) return `[${input.length} bytes of binary data]`;
  const { text, end = "", keys } = input;
  if (keys && text.trim() === "") return keys.map(describeKey).join("");
  return text !== "" && /^[\r\n]*$/.test(end) ? text : text + describeKey(end);
}

function describeKey(key: string): string {
  if (key === "") return "";
  const control = key.length === 1 && key < " " ? `Ctrl-${String.fromCharCode(key.charCodeAt(0) + 64)}` : undefined;
  return `[${KEY_NAMES.get(key) ?? control ?? JSON.stringify(key)}]`;
}
