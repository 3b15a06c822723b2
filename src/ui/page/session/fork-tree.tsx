import { counted, grouped } from "../../../base/quantities.js";
import { StateBadges } from "../parts/badges.js";
import { cost, tokens } from "../parts/figures.js";
import { Await, Stack } from "../parts/layout.js";
import { type Column, Table, TreeLines } from "../parts/table.js";
import { SessionLink } from "../parts/text.js";
import { report } from "../report.js";
import { compareHref } from "../route.js";
import { type Reply, useAnswer, WATCH } from "../server.js";

export function ForkTree({ id }: { id: string }) {
  const family = useAnswer("family", { session: id }, WATCH);
  return (
    <Stack>
      <Await loaded={family}>{(branches) => <Branches id={id} branches={branches} />}</Await>
    </Stack>
  );
}

function Branches({ id, branches }: { id: string; branches: Reply<"family"> }) {
  const rows = branches.map(({ session, depth }) => ({ ...session, depth }));
  type Row = (typeof rows)[number];
  const longest = rows.reduce((most, { stepCount }) => Math.max(most, stepCount), 1);
  const width = (steps: number) => ({ width: `${(100 * Math.max(0, steps)) / longest}%` });

  const name = ({ id, parent }: Row, index: number) => (
    <div>
      <TreeLines rows={rows} index={index} />
      <SessionLink id={id} />
      {parent && <span class="muted">at step {parent.step}</span>}
    </div>
  );
  const steps = ({ parent, stepCount }: Row) => (
    <>
      <span class="branch">
        <i class="inherited" style={width(parent?.step ?? 0)} />
        <i style={width(stepCount - (parent?.step ?? 0))} />
      </span>
      {grouped(stepCount)}
    </>
  );
  const columns: Column<Row>[] = [
    { title: "Branch", class: "tree", cell: name },
    { title: "Steps", cell: steps },
    { title: "State", cell: (session) => <StateBadges session={session} /> },
    { title: "Tokens spent", class: "figure", cell: ({ totals }) => tokens(totals.spent) },
    { title: "Spent", class: "figure", cell: ({ totals }) => cost(totals.spent) },
    { title: "Inherited", class: "figure muted", cell: ({ parent, totals }) => parent && cost(totals.inherited) },
    {
      title: "",
      cell: ({ id, parent, depth }) =>
        parent && (depth > 0 || !report) && <a href={compareHref(parent.id, id)}>Compare with parent</a>,
    },
  ];
  return (
    <>
      <Table label="Forks" columns={columns} rows={rows} isCurrent={(row) => row.id === id} />
      <p class="muted">
        {branches.length > 1
          ? "A fork takes over the steps before it, in grey, and does not pay for them again."
          : "No forks yet. Choose a model step in the timeline, and open “Edit and fork”."}
        {report?.leftOut ? ` The report leaves out ${counted(report.leftOut, "older fork")}.` : ""}
      </p>
    </>
  );
}
