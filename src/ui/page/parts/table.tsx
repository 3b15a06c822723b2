import { type ComponentChildren, Fragment } from "preact";
import { Text } from "./text.js";

/** A cell that is a string is shown as `Text`. Columns of the class `figure` are aligned right. */
export interface Column<Row> {
  title: string;
  class?: string;
  cell(row: Row, index: number): ComponentChildren;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  isCurrent?(row: Row): boolean;
  /** Draws a `tr` of another shape below this row. */
  below?(row: Row): ComponentChildren;
  /** A `tr` of another shape above all rows. */
  children?: ComponentChildren;
}

export function Table<Row extends object>({ label, columns, rows, isCurrent, below, children }: Props<Row>) {
  const titles = columns.map((column) => (
    <th class={column.class?.includes("figure") ? "figure" : ""}>
      <Text>{column.title}</Text>
    </th>
  ));
  const cellsOf = (row: Row, index: number) =>
    columns.map((column) => {
      const cell = column.cell(row, index);
      return <td class={column.class}>{typeof cell === "string" ? <Text>{cell}</Text> : cell}</td>;
    });
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>{titles}</tr>
        </thead>
        <tbody>
          {children}
          {rows.map((row, index) => (
            <Fragment key={"id" in row ? row.id : index}>
              <tr aria-current={isCurrent?.(row)}>{cellsOf(row, index)}</tr>
              {below?.(row)}
            </Fragment>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The lines to the left of one row of a tree, whose rows are in depth-first order. */
export function TreeLines({ rows, index }: { rows: { depth: number }[]; index: number }) {
  const depth = rows[index]?.depth ?? 0;
  const goesOn = (level: number) => rows.find((row, at) => at > index && row.depth <= level)?.depth === level;
  const lines = Array.from({ length: depth }, (_, at) => (
    <i key={at} class={`${goesOn(at + 1) ? "through" : ""} ${at + 1 === depth ? "elbow" : ""}`} />
  ));
  return depth > 0 ? <span class="tree-lines">{lines}</span> : null;
}
