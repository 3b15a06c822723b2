import type { Screen, Style } from "./output.js";
import { clip, pad, widthOf } from "./text.js";

const GAP = "  ";

export interface Column {
  title: string;
  align?: "left" | "right";
  /** Set on columns that may be clipped, down to this width, when the screen is too narrow. */
  minWidth?: number;
}

/** One safe line of text. */
export type Cell = string | { text: string; style: Style | undefined };

/** The heading, then a line for each row. A column that is empty in every row is left out. */
export function renderTable(columns: Column[], rows: Cell[][], screen: Screen): string[] {
  const shown = columns
    .map((column, index) => {
      const widest = rows.reduce((width, row) => Math.max(width, widthOf(textOf(row[index]))), 0);
      return { ...column, index, width: widest && Math.max(widest, column.title.length) };
    })
    .filter(({ width }) => width > 0);

  let excess = shown.reduce((sum, { width }) => sum + width + GAP.length, -GAP.length) - screen.columns;
  for (; excess > 0; excess--) {
    const spare = ({ width, minWidth = width }: (typeof shown)[number]) => width - minWidth;
    const roomiest = shown.reduce((best, column) => (spare(column) > spare(best) ? column : best));
    if (spare(roomiest) <= 0) break;
    roomiest.width--;
  }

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

function textOf(cell: Cell = ""): string {
  return typeof cell === "string" ? cell : cell.text;
}
