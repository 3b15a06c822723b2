import { clip, pad, type Screen, type Style, widthOf } from "../terminal.js";

const GAP = "  ";

export interface Column<Row> {
  title: string;
  cell(row: Row, index: number): Cell;
  align?: "right";
  /** Set on columns that may be clipped, down to this width, when the screen is too narrow. */
  minWidth?: number;
  /** Set on columns that may be left out, last first, when clipping is not enough. */
  optional?: boolean;
}

/** One safe line of text. */
export type Cell = string | StyledCell;
type StyledCell = { text: string; style?: Style };

/** The heading, then a line for each row. A column that is empty in every row is left out. */
export function renderTable<Row>(columns: Column<Row>[], rows: Row[], screen: Screen): string[] {
  const measured = columns.flatMap((column) => {
    const body = rows.map(column.cell).map((cell) => (typeof cell === "string" ? { text: cell } : cell));
    const widest = body.reduce((width, { text }) => Math.max(width, widthOf(text)), 0);
    const cells: StyledCell[] = [{ text: column.title, style: "dim" }, ...body];
    return widest > 0 ? [{ ...column, cells, width: Math.max(widest, column.title.length) }] : [];
  });
  const drawn = narrowed(measured, screen.columns).map(({ cells, width, align }) =>
    cells.map(({ text, style }) => {
      const shown = clip(text, width);
      const space = pad("", width - widthOf(shown));
      return align === "right" ? space + screen.paint(style, shown) : screen.paint(style, shown) + space;
    }),
  );
  const lines = Array.from({ length: rows.length + 1 }, (_, row) => drawn.map((column) => column[row]).join(GAP));
  return lines.map((line) => line.trimEnd());
}

/** Clips the columns with the most to spare first, and leaves out optional ones when that cannot be enough. */
function narrowed<T extends Column<never> & { width: number }>(columns: T[], available: number): T[] {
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
