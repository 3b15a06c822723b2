import { styleText } from "node:util";

const DEFAULT_COLUMNS = 80;
const MIN_COLUMNS = 40;

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";

export type OutputStream = NodeJS.WritableStream & { isTTY?: boolean; columns?: number };

/** What a view must know of where it will be printed. */
export interface Screen {
  readonly columns: number;
  paint(style: Style | undefined, text: string): string;
}

/** Stdout or stderr. Each decides on colour for itself, since one may be piped while the other is not. */
export class Output implements Screen {
  constructor(
    readonly stream: OutputStream,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  get columns(): number {
    return Math.max(MIN_COLUMNS, this.stream.columns || Number(this.env.COLUMNS) || DEFAULT_COLUMNS);
  }

  paint(style: Style | undefined, text: string): string {
    const coloured = this.stream.isTTY && !this.env.NO_COLOR && this.env.TERM !== "dumb";
    return coloured && style && text !== "" ? styleText(style, text, { validateStream: false }) : text;
  }

  /** Writes the text as it is, and a line end. Pass what came from a session through `safeText` first. */
  print(text = ""): void {
    this.stream.write(`${text}\n`);
  }
}
