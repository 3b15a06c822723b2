/** Finds text that was typed and not shown, such as a password, and keeps it out of the session. */
import { spawnSync } from "node:child_process";
import type { Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { placeholder } from "../../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { outsideRuns } from "../../engine/port.js";
import { type BoundaryHost, observe } from "../boundary.js";

export const HIDDEN_NAME = "HIDDEN_INPUT";
/** Anything shorter is all over ordinary text, and replacing it there would make every request drift. */
const MIN_SCANNED_LENGTH = 4;
const MAX_OUTPUT_KEPT = 256 * 1024;
const ASKS_FOR_SECRET = /pass(word|phrase|code)|secret|token|api.?key|\bpin\b/i;

/** Replaces each line with a placeholder. From then on the redactor also hides that line wherever else it appears. */
export type Hide = (text: string) => string;

/** The same text always gets the same placeholder, so that a password and its confirmation still agree. */
export function createHide(redactor: Redactor): Hide {
  const placeholders = new Map<string, string>();
  function placeholderFor(secret: string): string {
    const name = placeholders.size === 0 ? HIDDEN_NAME : `${HIDDEN_NAME}_${placeholders.size + 1}`;
    const scanned = secret.trim().length >= MIN_SCANNED_LENGTH;
    const text = placeholders.get(secret) ?? (scanned ? redactor.addSecret(name, secret, true) : placeholder(name));
    placeholders.set(secret, text);
    return text;
  }
  return (text) => text.replace(/[^\r\n]+/g, placeholderFor);
}

/** Whether `stty -echo` is in force. Node cannot read a terminal's settings itself. */
export function isEchoOff(): boolean {
  const { stdout } = outsideRuns(() => spawnSync("stty", ["-a"], { stdio: [0, "pipe", "ignore"], encoding: "utf8" }));
  return /(^|\s)-echo(\s|$)/.test(stdout ?? "");
}

/** Prepares an output stream before the agent gets it. It is not opened sooner, as that makes a pipe non-blocking. */
export function whenOpened(host: BoundaryHost, name: "stdout" | "stderr", prepare: (stream: Writable) => void): void {
  const open = Object.getOwnPropertyDescriptor(process, name)?.get;
  let stream: Writable | undefined;
  const get = () => {
    if (!stream) {
      stream = open?.call(process) as Writable;
      prepare(stream);
    }
    return stream;
  };
  if (open) host.patch(process, name, { get });
}

/** In raw mode only the agent can show what is typed. This watches its output to learn whether it did. */
export class Echo {
  /** Whether a key is being handled right now. */
  inKey = false;
  /** The output since the line began: all of it, and the part that was written while a key was being handled. */
  line: { all: string; direct: string } | undefined;
  private prompt = "";

  constructor(host: BoundaryHost) {
    const watch = observe(([chunk]) => this.written(String(chunk)));
    for (const name of ["stdout", "stderr"] as const) whenOpened(host, name, (to) => host.patch(to, "write", watch));
  }

  get asksForSecret(): boolean {
    return ASKS_FOR_SECRET.test(this.prompt);
  }

  /** Whether `text` was typed and not shown. One character is an answer or a command, not a password. */
  isHidden(text: string): boolean {
    if ([...text.replace(/\s/g, "")].length <= 1) return false;
    // A prompt is drawn again after each key, and must not pass for the echo of a password that is part of it.
    if (this.asksForSecret && this.prompt.includes(text)) return true;
    // Word by word, since a long line may be wrapped inside a frame.
    const words = text.split(/\s+/);
    const views = [this.line?.direct ?? "", this.line?.all ?? ""].map((output) => edited(output).replace(/\s/g, ""));
    return !views.some((view) => words.every((word) => view.includes(word)));
  }

  private written(output: string): void {
    const { line } = this;
    if (line) line.all = appended(line.all, output);
    else this.prompt = stripVTControlCharacters(output.slice(-1024)).trim() || this.prompt;
    if (line && this.inKey) line.direct = appended(line.direct, output);
  }
}

function appended(kept: string, output: string): string {
  return kept.length > 2 * MAX_OUTPUT_KEPT ? kept.slice(-MAX_OUTPUT_KEPT) + output : kept + output;
}

const BACKSPACES = ["\b", "\u007f"];
const CTRL_U = "\u0015";

/** Whether a key only changes the line that is being typed: it is text, or it erases some. */
export function editsLine(key: string): boolean {
  return !/\p{Cc}/u.test(key) || BACKSPACES.includes(key) || key === CTRL_U;
}

/** The text that keys leave behind in the simplest of line editors. */
export function edited(keys: string): string {
  const characters: string[] = [];
  for (const key of stripVTControlCharacters(keys.replace(/\r\n?/g, "\n"))) {
    if (BACKSPACES.includes(key)) characters.pop();
    else if (key === CTRL_U) characters.length = characters.lastIndexOf("\n") + 1;
    else if (key === "\n" || editsLine(key)) characters.push(key);
  }
  return characters.join("");
}
