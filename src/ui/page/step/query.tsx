import { counted, grouped } from "../../../base/quantities.js";
import type { RowTable } from "../../../inspect/page/query-rows.js";
import type { StepView } from "../../../inspect/page/step-view.js";
import { Card } from "../parts/layout.js";
import { usePaged } from "../parts/paged.js";
import { Table } from "../parts/table.js";
import { Block, Code, CopyButton } from "../parts/text.js";

/** A statement, and the rows that it got. */
export function Query({
  statement,
  parameters,
  tables,
  values,
}: NonNullable<StepView["query"]> & Pick<StepView, "values">) {
  const result = values?.results.join("\n");
  return (
    <>
      <Card title="Statement" beside={<CopyButton text={statement} />}>
        <Block text={statement} code />
        {parameters && (
          <div class="muted">
            <Block text={parameters} code />
          </div>
        )}
      </Card>
      {tables.map((table, index) => (
        <Rows key={index} {...table} />
      ))}
      {tables.length === 0 && result && (
        <Card title="Result">
          <Code value={result} />
        </Card>
      )}
    </>
  );
}

function Rows({ columns, rows, count, outcome }: RowTable) {
  const { shown, more } = usePaged(rows, "row");
  const cells = columns.map((title, at) => {
    const cell = (row: RowTable["rows"][number]) =>
      row[at] === null ? <i class="muted">null</i> : <Block text={row[at] ?? ""} code />;
    return { title, class: "cell", cell };
  });
  return (
    <>
      <h3 class="rule">{outcome ?? counted(count, "row")}</h3>
      {columns.length > 0 && <Table label="Rows" columns={cells} rows={shown} />}
      {more}
      {!more && count > rows.length && (
        <p class="muted">These are the first {grouped(rows.length)}. “Input and output” has all.</p>
      )}
    </>
  );
}
