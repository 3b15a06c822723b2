import { StringDecoder } from "node:string_decoder";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { Screen, type ScreenLine, type Size } from "./screen.js";
import { credentialHeaders, wrappedSecrets } from "./secret-lines.js";

/** Lines are redacted many at a time, since a secret such as a private key may span them. */
const BATCH_LINES = 1000;
const LONGEST_SECRET_LINES = 300;
/** How far up a program may redraw when it does not know a terminal's height. */
const DEFAULT_ROWS = 100;

export interface TranscriptOptions {
  terminal: Size | undefined;
  redactor: Redactor;
  /** In characters, erased ones aside. */
  limit: number;
  /** `settled` leaves out the lines that were marked. */
  onLines(all: string[], settled: string[]): void;
  onLimit(): void;
}

/** Turns the bytes that a process writes to one descriptor into redacted lines. */
export class Transcript {
  private readonly screen: Screen;
  private readonly decoder = new StringDecoder();
  private waiting: ScreenLine[] = [];
  private batchAt = BATCH_LINES;
  private length = 0;
  /** The characters since the cursor last went to the start of a row. */
  private lineLength = 0;
  private isStopped = false;

  constructor(private readonly options: TranscriptOptions) {
    const { columns, rows } = options.terminal ?? {};
    const onFinal = (line: ScreenLine) => {
      this.length += line.text.length;
      if (line.text.trim() !== "") this.waiting.push(line);
    };
    this.screen = new Screen({ columns: columns || Infinity, rows: rows || DEFAULT_ROWS }, { onFinal });
  }

  write(bytes: Uint8Array, marked: boolean): void {
    const { limit, onLimit } = this.options;
    this.screen.marking = marked;
    // In pieces, so that one huge write stops at the limit too.
    for (let at = 0; at < bytes.length && !this.isStopped; at += 65_536) {
      const text = this.decoder.write(bytes.subarray(at, at + 65_536));
      this.screen.write(text);
      this.lineLength = /[\r\n]/.test(text) || text.includes("\x1b[") ? 0 : this.lineLength + text.length;
      if (this.waiting.length >= this.batchAt) this.passOnBatch();
      if (this.length + this.lineLength <= limit) continue;
      this.stop();
      onLimit();
    }
  }

  flush(): void {
    this.screen.end();
    if (!this.isStopped) this.passOn(this.waiting.splice(0));
  }

  /** Keeps the lines that can no longer change, and no more. */
  stop(): void {
    if (!this.isStopped) this.passOnBatch();
    this.isStopped = true;
  }

  private passOnBatch(): void {
    const redacted = (lines: ScreenLine[]) => this.options.redactor.text(joined(lines));
    const count = Math.max(0, this.waiting.length - LONGEST_SECRET_LINES);
    const before = this.waiting.slice(Math.max(0, count - LONGEST_SECRET_LINES), count);
    const after = this.waiting.slice(count);
    const splitsSecret = redacted([...before, ...after]) !== `${redacted(before)}\n${redacted(after)}`;
    if (!splitsSecret) this.passOn(this.waiting.splice(0, count));
    this.batchAt = splitsSecret ? this.waiting.length + LONGEST_SECRET_LINES : BATCH_LINES;
  }

  private passOn(lines: ScreenLine[]): void {
    if (lines.length === 0) return;
    const { terminal, redactor, onLines } = this.options;
    // The agent may have set a key since its last call.
    redactor.refreshEnv();
    const hidden = new Set([
      ...wrappedSecrets(lines, redactor, terminal?.columns),
      ...credentialHeaders(lines, redactor),
    ]);
    const kept = lines.filter((line) => !hidden.has(line));
    const all = redactor.text(joined(kept)).split("\n");
    const settled = kept.filter(({ marked }) => !marked);
    if (settled.length === kept.length) onLines(all, all);
    else {
      // A secret that spans both kinds of line is found only in the whole.
      const safe = new Set(all);
      onLines(
        all,
        redactor
          .text(joined(settled))
          .split("\n")
          .filter((line) => safe.has(line)),
      );
    }
  }
}

function joined(lines: ScreenLine[]): string {
  return lines.map(({ text }) => text.trimEnd()).join("\n");
}
