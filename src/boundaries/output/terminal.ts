/** A program prints differently to a terminal than to a pipe, and by its width. So replay shows it the recorded kind. */
import type { Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import tty from "node:tty";
import { stripVTControlCharacters } from "node:util";
import type { Port } from "../../engine/port.js";
import { plainProperty } from "../boundary.js";
import { remembered } from "../stdin/readers.js";
import { Screen, type Size } from "./screen.js";

const METHODS = [
  "cursorTo",
  "moveCursor",
  "clearLine",
  "clearScreenDown",
  "getColorDepth",
  "hasColors",
  "getWindowSize",
] as const;

/** Gives `live` when recording, and on replay what was live then. Nothing stands for a pipe or a file. */
export function rememberedTerminal(port: Port, fd: number, live: Size | undefined): Size | undefined {
  const size = remembered<string>(port, `output ${fd}`, live ? `${live.columns}x${live.rows}` : "");
  const [, columns, rows] = /^(\d{1,4})x(\d{1,4})$/.exec(size) ?? [];
  return columns ? { columns: Number(columns), rows: Number(rows) } : undefined;
}

export function presentAs(stream: Writable, terminal: Size | undefined): void {
  if (!terminal && !(stream instanceof tty.WriteStream)) return;
  Object.defineProperty(stream, "isTTY", plainProperty(terminal && true));
  for (const name of ["columns", "rows"] as const) {
    // Node sets these when the real terminal is resized.
    Object.defineProperty(stream, name, { get: () => terminal?.[name], set() {}, configurable: true });
  }
  for (const name of METHODS)
    Object.defineProperty(stream, name, plainProperty(terminal && tty.WriteStream.prototype[name]));
}

/** For a pipe or a file that the agent takes for a terminal: it gets each line as it ends, with no control codes. */
export class PlainText {
  private readonly decoder = new StringDecoder();
  private screen: Screen | undefined;
  private ended = "";

  constructor({ columns, rows }: Size) {
    const onEnded = (line: string) => {
      this.ended += `${line}\n`;
    };
    this.screen = new Screen({ columns: columns || Infinity, rows: rows || 24 }, { onEnded });
  }

  /** The text to write in place of `bytes`. */
  convert(bytes: Uint8Array): string {
    const text = this.decoder.write(bytes);
    if (!this.screen) return stripVTControlCharacters(text);
    this.ended = "";
    this.screen.write(text);
    return this.ended;
  }

  /** The last line. Exit handlers may still write after this. */
  end(): string {
    const last = this.screen?.end() ?? "";
    this.screen = undefined;
    return last;
  }
}
