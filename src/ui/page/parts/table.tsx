import type { ComponentChildren } from "preact";

interface Props {
  label: string;
  columns: string[];
  /** The last columns, which are aligned right. */
  figures: string[];
  children: ComponentChildren;
}

export function Table({ label, columns, figures, children }: Props) {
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
