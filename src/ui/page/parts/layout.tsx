/** The boxes that every view is built from. */
import type { ComponentChildren } from "preact";
import { hrefWith, setQuery } from "../route.js";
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

interface Props {
  /** The query parameter that holds the choice. */
  name: string;
  /** Titles by key. The first is the default. */
  tabs: Record<string, string>;
  chosen: string;
}

export function chosenTab(tabs: Props["tabs"], wanted: string | undefined): string {
  return wanted !== undefined && Object.hasOwn(tabs, wanted) ? wanted : (Object.keys(tabs)[0] ?? "");
}

export function Tabs({ name, tabs, chosen }: Props) {
  const links = Object.entries(tabs).map(([key, title], index) => {
    const change = { [name]: index === 0 ? undefined : key };
    const choose = (event: MouseEvent) => {
      if (event.metaKey || event.ctrlKey) return;
      event.preventDefault();
      setQuery(change);
    };
    return (
      <a key={key} href={hrefWith(change)} onClick={choose} aria-current={key === chosen ? "page" : undefined}>
        {title}
      </a>
    );
  });
  return <nav class="tabs">{links}</nav>;
}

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
