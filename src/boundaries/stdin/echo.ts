import { stripVTControlCharacters } from "node:util";
import { type BoundaryHost, observe } from "../boundary.js";
import { edited } from "./keys.js";

const MAX_KEPT = 256 * 1024;
const ASKS_FOR_SECRET = /pass(word|phrase|code)|secret|token|api.?key|\bpin\b/i;

/** In raw mode only the agent can show what is typed. This watches its output to learn whether it did. */
export class Echo {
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
