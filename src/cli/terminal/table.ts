import type { Screen, Style } from "./output.js";
import { clip, pad, widthOf } from "./text.js";

const GAP = "  ";

export interface Column {
  title: string;
  align?: "left" | "right";
  /** Set on columns that may be clipped, down to this width, when the screen is too narrow. */
  minWidth?: number;
  /** Set on columns that may be left out, last first, when clipping is not enough. */
  optional?: boolean;
}

/** One safe line of text. */
export type Cell = string | { text: string; style: Style | undefined };

/** The heading, then a line for each row. A column that is empty in every row is left out. */
export function renderTable(columns: Column[], rows: Cell[][], screen: Screen): string[] {
  const measured = columns.map((column, index) => {
    const widest = rows.reduce((width, row) => Math.max(width, widthOf(textOf(row[index]))), 0);
    return { ...column, index, width: widest && Math.max(widest, column.title.length) };
  });
  const filled = measured.filter(({ width }) => width > 0);
  const shown = narrowed(filled, screen.columns);
  const heading = columns.map(({ title }): Cell => ({ text: title, style: "dim" }));
  return [heading, ...rows].map((row) => {
    const cells = shown.map(({ index, width, align }) => {
      const cell = row[index];
      const text = clip(textOf(cell), width);
      const painted = screen.paint(typeof cell === "object" ? cell.style : undefined, text);
      const space = pad("", width - widthOf(text));
      return align === "right" ? space + painted : painted + space;
    });
    return cells.join(GAP).trimEnd();
  });
}

/** Clips the columns with the most to spare first, and leaves out optional ones when that cannot be enough. */
function narrowed<T extends Column & { width: number }>(columns: T[], available: number): T[] {
  const spare = ({ width, minWidth = width }: T) => Math.max(0, width - minWidth);
  const excess = columns.reduce((sum, { width }) => sum + width + GAP.length, -GAP.length) - available;
  const clippable = columns.reduce((sum, column) => sum + spare(column), 0);
  const dropped = excess > clippable && columns.findLast(({ optional }) => optional);
  if (dropped) return narrowed(columns.toSpliced(columns.indexOf(dropped), 1), available);
  for (let taken = 0; taken < Math.min(excess, clippable); taken++) {
    columns.reduce((roomiest, column) => (spare(column) > spare(roomiest) ? column : roomiest)).width--;
  }
  return columns;
}

function textOf(cell: Cell = ""): string {
  return typeof cell === "string" ? cell : cell.text;
}
