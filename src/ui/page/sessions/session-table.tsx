import { useState } from "preact/hooks";
import { counted, duration, grouped, localTime } from "../../../base/quantities.js";
import type { Branch } from "../../../inspect/family.js";
import { StateBadges, Tags } from "../parts/badges.js";
import { tokens, totalCost } from "../parts/figures.js";
import { type Column, Table, TreeLines } from "../parts/table.js";
import { Button, SessionLink } from "../parts/text.js";

/** A search leaves dozens of forks, which would push every other run out of sight. */
const SHOWN_FORKS = 5;

export function SessionTable({
  branches,
  picked,
  pick,
}: {
  branches: Branch[];
  picked: string[];
  pick(id: string): void;
}) {
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const unfold = (root: string) => setUnfolded([...unfolded, root]);
  const rows = families(branches).flatMap(([root, family]) => {
    const shown = unfolded.includes(root) ? family : family.slice(0, 1 + SHOWN_FORKS);
    const hiddenBelow = (index: number) => (index === shown.length - 1 ? family.length - shown.length : 0);
    return shown.map(({ session, depth }, index) => ({ ...session, depth, root, hidden: hiddenBelow(index) }));
  });
  type Row = (typeof rows)[number];

  const checkbox = ({ id }: Row) => (
    <input type="checkbox" aria-label={`Compare ${id}`} checked={picked.includes(id)} onChange={() => pick(id)} />
  );
  const name = ({ id, parent, tags }: Row, index: number) => (
    <div>
      <TreeLines rows={rows} index={index} />
      <SessionLink id={id} />
      {parent && <span class="muted">at step {parent.step}</span>}
      <Tags tags={tags} linked />
    </div>
  );
  const moreForks = ({ root, hidden }: Row) => (
    <tr>
      <td class="pick" />
      <td colSpan={8}>
        <Button class="more" label={`Show ${counted(hidden, "more fork")}`} onClick={() => unfold(root)} />
      </td>
    </tr>
  );
  const columns: Column<Row>[] = [
    { title: "", class: "pick", cell: checkbox },
    { title: "Session", class: "tree", cell: name },
    { title: "State", cell: (session) => <StateBadges session={session} /> },
    { title: "Started", class: "muted", cell: ({ createdAt }) => localTime(createdAt) },
    { title: "Models", class: "clipped models minor", cell: ({ models }) => models.join(", ") },
    { title: "Steps", class: "figure minor", cell: ({ stepCount }) => grouped(stepCount) },
    { title: "Tokens", class: "figure minor", cell: ({ totals }) => tokens(totals) },
    { title: "Cost", class: "figure", cell: ({ totals }) => totalCost(totals) },
    { title: "Duration", class: "figure minor", cell: ({ durationMs }) => duration(durationMs) },
  ];
  return <Table label="Sessions" columns={columns} rows={rows} below={(row) => row.hidden > 0 && moreForks(row)} />;
}

function families(branches: Branch[]): [rootId: string, Branch[]][] {
  const found: [string, Branch[]][] = [];
  for (const branch of branches) {
    if (branch.depth === 0) found.push([branch.session.id, []]);
    found.at(-1)?.[1].push(branch);
  }
  return found;
}
