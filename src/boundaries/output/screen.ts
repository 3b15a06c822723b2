/** Enough of a terminal to tell what a program left on it. What was erased, or drawn on the other screen, was never printed. */

export interface Size {
  columns: number;
  rows: number;
}

export interface ScreenLine {
  text: string;
  /** Whether any of it was written while `marking` was set. */
  marked: boolean;
}

export interface ScreenListener {
  /** The line has scrolled out of the program's reach. */
  onFinal?(line: ScreenLine): void;
  /** A line feed has ended the line, with other text than when it last did. */
  onEnded?(text: string): void;
}

interface Row {
  cells: string[];
  marked?: boolean;
  /** Set when the line goes on in the next row. */
  wraps?: boolean;
  lastEnded?: string;
}

const ESC = "\\x1b";
const CSI = `${ESC}\\[(?<parameters>[0-?]*)[ -/]*`;
const STRING = `${ESC}[\\]P_^X][^\\x07${ESC}\\n]*`;
const TOKEN = new RegExp(
  `(?<text>[^\\0-\\x08\\n-\\x1f\\x7f]+)|${CSI}(?<command>[@-~])|${STRING}(?:\\x07|${ESC}\\\\)|${ESC}[ -/]*[0-~]|[^]`,
  "g",
);
const UNFINISHED = new RegExp(`(?:${CSI}|${STRING}${ESC}?|${ESC}[ -/]*)$`);
const MAX_UNFINISHED_LENGTH = 4096;
const OTHER_SCREEN = /^\?(1049|1047|47)$/;
/** A wide character counts as one cell, so a row never wraps sooner than it would on a terminal. */
const CELL = /.(?:\p{M}|\p{Emoji_Modifier}|\u200d.)*/gsu;
/** A bound for cursor movements, whose numbers the program chooses. */
const MAX_MOVE = 1000;

export class Screen {
  marking = false;
  private rows: Row[] = [{ cells: [] }];
  private x = 0;
  private y = 0;
  private saved = { x: 0, y: 0 };
  private isOnOtherScreen = false;
  private unfinished = "";

  constructor(
    private readonly size: Size,
    private readonly listener: ScreenListener,
  ) {}

  write(output: string): void {
    const all = this.unfinished + output;
    this.unfinished = UNFINISHED.exec(all.slice(-MAX_UNFINISHED_LENGTH))?.[0] ?? "";
    for (const { 0: token, groups = {} } of all.slice(0, all.length - this.unfinished.length).matchAll(TOKEN)) {
      const { text, command, parameters = "" } = groups;
      if (OTHER_SCREEN.test(parameters) && (command === "h" || command === "l")) this.isOnOtherScreen = command === "h";
      else if (this.isOnOtherScreen) continue;
      else if (text) this.put(text);
      else if (command && /^[\d;]*$/.test(parameters)) this.obey(command, ...parameters.split(";").map(Number));
      else this.control(token);
    }
  }

  /** Makes every line final, and returns the one that no line feed has ended. */
  end(): string {
    const last = this.lineEndingAt(this.y).text;
    this.scrollOut(this.rows.length);
    this.rows = [{ cells: [] }];
    this.moveTo(0, 0);
    return last;
  }

  private get row(): Row {
    return this.rows[this.y] as Row;
  }

  /** The first row that is on the screen. Those above it are kept only until their line is whole. */
  private get top(): number {
    return Math.max(0, this.rows.length - this.size.rows);
  }

  private put(text: string): void {
    for (const cell of /^[ -~]*$/.test(text) ? text : (text.match(CELL) ?? [])) {
      if (this.x >= this.size.columns) this.nextRow(true);
      const { row } = this;
      while (row.cells.length < this.x) row.cells.push(" ");
      row.cells[this.x++] = cell;
      row.marked ||= this.marking;
    }
  }

  private control(token: string): void {
    if (token === "\n") this.endLine();
    else if (token === "\r") this.x = 0;
    else if (token === "\b") this.obey("D");
    else if (token === "\x1b7") this.obey("s");
    else if (token === "\x1b8") this.obey("u");
    else if (token === "\x1bc") for (const command of ["H", "J"]) this.obey(command);
  }

  private obey(command: string, first = 0, second = 0): void {
    const { x, y, top } = this;
    const count = Math.min(first || 1, MAX_MOVE);
    if (command === "A" || command === "F") this.moveTo(command === "A" ? x : 0, y - count);
    else if (command === "B" || command === "E") this.moveTo(command === "B" ? x : 0, y + count);
    else if (command === "C" || command === "D") this.moveTo(command === "C" ? x + count : x - count, y);
    else if (command === "G") this.moveTo(count - 1, y);
    else if (command === "H" || command === "f") this.moveTo(Math.min(second, MAX_MOVE) - 1, top + count - 1);
    else if (command === "s") this.saved = { x, y: y - top };
    else if (command === "u") this.moveTo(this.saved.x, top + this.saved.y);
    else if (command === "K") this.erase(this.row, first);
    else if (command === "J" && first <= 2) {
      this.erase(this.row, first);
      for (const row of this.rows.slice(first === 0 ? y + 1 : top, first === 1 ? y : undefined)) this.erase(row, 2);
    }
  }

  /** `part` is 0 for what follows the cursor, 1 for what comes before it, and 2 for all. */
  private erase(row: Row, part: number): void {
    if (part === 1) row.cells.fill(" ", 0, this.x + 1);
    else row.cells.length = part === 0 ? Math.min(this.x, row.cells.length) : 0;
    row.wraps &&= part === 1;
    row.marked &&= row.cells.length > 0;
  }

  private moveTo(x: number, y: number): void {
    this.x = Math.max(0, Math.min(x, this.size.columns - 1));
    this.y = Math.max(this.top, Math.min(y, this.top + this.size.rows - 1));
    while (this.rows.length <= this.y) this.rows.push({ cells: [] });
  }

  private endLine(): void {
    const { row, listener } = this;
    const text = listener.onEnded && this.lineEndingAt(this.y).text;
    if (text !== undefined && text !== row.lastEnded) listener.onEnded?.(text);
    row.lastEnded = text;
    this.nextRow(false);
    this.scrollOut(this.top);
  }

  private nextRow(wraps: boolean): void {
    this.row.wraps = wraps;
    this.x = 0;
    if (++this.y === this.rows.length) this.rows.push({ cells: [] });
  }

  /** Takes off the whole lines among the first `count` rows. */
  private scrollOut(count: number): void {
    let taken = 0;
    for (let y = 0; y < count; y++) {
      if (this.rows[y]?.wraps && y + 1 < this.rows.length) continue;
      this.listener.onFinal?.(this.lineEndingAt(y));
      taken = y + 1;
    }
    this.rows.splice(0, taken);
    this.y -= taken;
  }

  private lineEndingAt(last: number): ScreenLine {
    let first = last;
    while (this.rows[first - 1]?.wraps) first--;
    const rows = this.rows.slice(first, last + 1);
    return { text: rows.map(({ cells }) => cells.join("")).join(""), marked: rows.some(({ marked }) => marked) };
  }
}
