import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { real } from "../../engine/port.js";
import { CTRL_C, CTRL_D, type Input } from "../../session/stdin.js";
import { type BoundaryHost, observe } from "../boundary.js";
import type { HiddenInput } from "./hidden-input.js";
import { edited, isEnter, isErase, isText } from "./keys.js";
import type { Readers } from "./readers.js";

export interface TypingParts {
  host: BoundaryHost;
  stream: Readable;
  readers: Readers;
  hidden: HiddenInput;
  redactor: Redactor;
}

/** Gathers the keys of a terminal in raw mode into lines. The agent gets each key at once, as ever. */
export class Typing {
  private readonly echo: Echo;
  private keys: string[] = [];
  /** Whether anything but readline saw the keys. If not, only the line that they made matters. */
  private watched = false;
  private justPressed = false;
  private afterReturn = false;

  constructor(private readonly parts: TypingParts) {
    this.echo = new Echo(parts.host);
  }

  /** One read from the terminal. Readline splits it into keypresses, and otherwise it counts as one key. */
  read<Result>(text: string, deliver: () => Result): Result {
    const withoutReadline = !this.parts.readers.editor;
    this.afterReturn = false;
    if (withoutReadline) this.press(text);
    this.echo.inKey = true;
    try {
      return deliver();
    } finally {
      this.echo.inKey = false;
      // A pasted line comes with its Enter, so whether it is shown is known only now.
      if (withoutReadline && /[\r\n]$/.test(text)) this.finish();
    }
  }

  /** Called before the agent gets the key. */
  press(key: string): void {
    const { stream, readers } = this.parts;
    const { editor } = readers;
    const secondHalf = this.afterReturn && key === "\n";
    this.afterReturn = key === "\r";
    if (secondHalf) return;

    this.echo.startLine(editor?.line ?? "");
    this.keys.push(key);
    this.watched ||= !editor || stream.listenerCount("keypress") > 1 || stream.listenerCount("data") > 1;
    this.justPressed = true;
    real.setImmediate(() => (this.justPressed = false));

    const endsInput = key === CTRL_D && (editor?.line ?? "") === "";
    const isCommand = this.watched && this.keys.length === 1 && controlOf(key) !== "";
    if (isEnter(key) || key === CTRL_C || endsInput || isCommand) this.finish();
  }

  /** The agent is making a call, or has stopped reading keys. If that may be its answer to a key, the key is a step. */
  settle(): void {
    const last = this.keys.at(-1);
    if (last === undefined || !this.watched) return;
    const isLone = [...this.keys.join("")].length === 1 && !this.echo.asksForSecret;
    if (this.justPressed || isLone || !(isText(last) || isErase(last))) this.finish();
  }

  /** Forgets a line that was never entered. */
  clear(): void {
    this.keys = [];
    this.watched = false;
    this.echo.endLine();
  }

  private finish(): void {
    if (this.keys.length === 0) return;
    const input = this.input();
    this.clear();
    this.parts.readers.record(input);
  }

  private input(): Input {
    const { readers, hidden, redactor } = this.parts;
    const pressed = this.keys.join("");
    const last = this.keys.at(-1) ?? "";
    const end = /[\r\n]$/.test(last) ? last.slice(-1) : isText(last) || isErase(last) ? "" : controlOf(last);
    const typed = readers.editor?.line ?? edited(pressed).replace(/\n$/, "");
    const text = this.isHidden(typed) ? hidden.hide(typed) : typed;

    // Keys would also hold what was erased, and spell a secret in pieces that no redactor finds.
    const runs = pressed.split(/\p{Cc}(?:[[O][\d;]*.)?/u);
    const harmless = text === typed && runs.every((run) => !this.isHidden(run));
    const clean = [typed, ...runs].every((part) => redactor.text(part) === part);
    const plain = this.keys.join("\0") === [...typed, ...(end ? [end] : [])].join("\0");
    if (this.watched && !plain && harmless && clean) return { text, end, keys: this.keys };
    if (end === CTRL_D && text === "") return null;
    return end === "\r" || (end === "\n" && readers.editor) ? text : { text, end };
  }

  /** One character is an answer or a command, not a password. */
  private isHidden(text: string): boolean {
    return [...text.replace(/\s/g, "")].length > 1 && !this.echo.showed(text);
  }
}

/** The key itself, or nothing for pasted text that merely has a control character in it. */
function controlOf(key: string): string {
  return /^\p{Cc}(?:[[O][\d;]*.|.)?$/u.test(key) ? key : "";
}

const MAX_KEPT = 256 * 1024;
const ASKS_FOR_SECRET = /pass(word|phrase|code)|secret|token|api.?key|\bpin\b/i;

/** In raw mode only the agent can show what is typed. This watches its output to learn whether it did. */
class Echo {
  /** Whether a key is being handled right now. */
  inKey = false;
  private prompt = "";
  /** Since the line began: all output, and the part that answered a key, free of any stream printed meanwhile. */
  private line: { all: string; direct: string } | undefined;

  constructor(host: BoundaryHost) {
    const watch = observe(([chunk]) => this.written(String(chunk)));
    for (const output of [process.stdout, process.stderr]) host.patch(output, "write", watch);
  }

  get asksForSecret(): boolean {
    return ASKS_FOR_SECRET.test(this.prompt);
  }

  /** `offered` is text that the line began with. */
  startLine(offered: string): void {
    this.line ??= { all: offered, direct: offered };
  }

  endLine(): void {
    this.line = undefined;
  }

  /** Word by word, since a long line may be wrapped inside a frame. */
  showed(text: string): boolean {
    // A prompt is drawn again after each key, and must not pass for the echo of a password that is part of it.
    if (this.asksForSecret && this.prompt.includes(text)) return false;
    const words = text.split(/\s+/);
    const views = [this.line?.direct ?? "", this.line?.all ?? ""].map((output) => edited(output).replace(/\s/g, ""));
    return views.some((view) => words.every((word) => view.includes(word)));
  }

  private written(output: string): void {
    const { line } = this;
    if (!line) {
      this.prompt = stripVTControlCharacters(output.slice(-1024)).trim() || this.prompt;
      return;
    }
    line.all = appended(line.all, output);
    if (this.inKey) line.direct = appended(line.direct, output);
  }
}

function appended(kept: string, output: string): string {
  return kept.length > 2 * MAX_KEPT ? kept.slice(-MAX_KEPT) + output : kept + output;
}
