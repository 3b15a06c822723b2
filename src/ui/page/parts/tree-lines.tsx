import type { ComponentChildren } from "preact";

type Place = { rows: { depth: number }[]; index: number };

/** The lines to the left of one row of a tree, whose rows are in depth-first order. */
export function TreeLines({ rows, index }: Place) {
  const depth = rows[index]?.depth ?? 0;
  const goesOn = (level: number) => rows.find((row, at) => at > index && row.depth <= level)?.depth === level;
  const lines = Array.from({ length: depth }, (_, at) => (
    <i key={at} class={`${goesOn(at + 1) ? "through" : ""} ${at + 1 === depth ? "elbow" : ""}`} />
  ));
  return depth > 0 ? <span class="tree-lines">{lines}</span> : null;
}

/** The first cell of a table's row that is part of a tree. */
export function TreeCell({ children, ...place }: Place & { children: ComponentChildren }) {
  return (
    <td class="tree">
      <div>
        <TreeLines {...place} />
        {children}
      </div>
    </td>
  );
}
