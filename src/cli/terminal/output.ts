const STYLES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  blue: [34, 39],
  magenta: [35, 39],
  cyan: [36, 39],
} as const;
const DEFAULT_COLUMNS = 80;
const MIN_COLUMNS = 40;

export type Style = keyof typeof STYLES;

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
    if (!coloured || !style || text === "") return text;
    const [open, close] = STYLES[style];
    return `\u001b[${open}m${text}\u001b[${close}m`;
  }

  /** Writes the text as it is, and a line end. Pass what came from a session through `safeText` first. */
  print(text = ""): void {
    this.stream.write(`${text}\n`);
  }
}
