/** The boxes that every view is built from. */
import type { ComponentChildren } from "preact";
import { Text } from "./text.js";

/** A scrolling column. It is the page's `main` element, unless it is `inside` another view. */
export function Stack(props: { inside?: boolean; narrow?: boolean; children: ComponentChildren }) {
  const Tag = props.inside ? "div" : "main";
  return (
    <Tag class="scroll">
      <div class={props.narrow ? "stack narrow" : "stack"}>{props.children}</div>
    </Tag>
  );
}

interface CardProps {
  title: string;
  /** Follows the title on its line. */
  beside?: ComponentChildren;
  class?: string;
  "aria-label"?: string;
  children: ComponentChildren;
}

export function Card({ title, beside, children, ...attributes }: CardProps) {
  return (
    <section class="card" {...attributes}>
      <h3>
        <Text>{title}</Text> {beside}
      </h3>
      {children}
    </section>
  );
}

interface TableProps {
  label: string;
  columns: string[];
  /** The last columns, which are aligned right. */
  figures: string[];
  children: ComponentChildren;
}

export function Table({ label, columns, figures, children }: TableProps) {
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {[...columns, ...figures].map((title, index) => (
              <th key={index} class={index < columns.length ? undefined : "figure"}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
