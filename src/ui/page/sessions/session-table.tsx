import { counted, duration, grouped, localTime } from "../../../base/quantities.js";
import { useKept } from "../back.js";
import { StateBadges, Tags } from "../parts/badges.js";
import { bounded, tokens, totalCost } from "../parts/figures.js";
import { FindingBadges, FindingLink } from "../parts/findings.js";
import { type Column, Table, TreeLines } from "../parts/table.js";
import { Button, SessionLink } from "../parts/text.js";
import type { Reply } from "../server.js";

/** A search leaves dozens of forks, which would push every other run out of sight. */
const SHOWN_FORKS = 5;
/** An experiment leaves a few under every run. Where more runs than this have forks, all begin folded. */
const OPEN_FAMILIES = 10;

type Branch = Reply<"sessionTree">["branches"][number];

interface Props {
  branches: Branch[];
  /** Set when the sessions were chosen by a finding, which then has a column. */
  byFinding: boolean;
  picked: string[];
  pick(id: string): void;
}

export function SessionTable({ branches, byFinding, picked, pick }: Props) {
  const [unfolded, setUnfolded] = useKept<string[]>("unfolded", []);
  const toggle = (root: string) =>
    setUnfolded(unfolded.includes(root) ? unfolded.filter((one) => one !== root) : [...unfolded, root]);
  const trees = families(branches);
  const isCrowded = trees.filter(([, family]) => family.length > 1).length > OPEN_FAMILIES;
  const rows = trees.flatMap(([root, family]) => {
    const forks = family.length - 1;
    const shown = unfolded.includes(root) ? forks : Math.min(forks, isCrowded ? 0 : SHOWN_FORKS);
    return family.slice(0, 1 + shown).map(({ session, ...branch }, index) => {
      return { ...session, ...branch, root, forks, hidden: index === shown && !isCrowded ? forks - shown : 0 };
    });
  });
  type Row = (typeof rows)[number];

  const checkbox = ({ id }: Row) => (
    <input type="checkbox" aria-label={`Compare ${id}`} checked={picked.includes(id)} onChange={() => pick(id)} />
  );
  const name = ({ id, parent, tags, depth, forks }: Row, index: number) => (
    <div>
      <TreeLines rows={rows} index={index} />
      <SessionLink id={id} />
      {parent && <span class="muted">at step {parent.step}</span>}
      {isCrowded && depth === 0 && forks > 0 && (
        <Button
          class="small"
          label={counted(forks, "fork")}
          aria-expanded={unfolded.includes(id)}
          onClick={() => toggle(id)}
        />
      )}
      <Tags tags={tags} linked />
    </div>
  );
  const moreForks = ({ root, hidden }: Row) => (
    <tr>
      <td class="pick" />
      <td colSpan={8}>
        <Button class="more" label={`Show ${counted(hidden, "more fork")}`} onClick={() => toggle(root)} />
      </td>
    </tr>
  );
  const state = (row: Row) => (
    <StateBadges session={row}>
      <FindingBadges findings={row.findings} />
    </StateBadges>
  );
  const firstFinding = ({ id, findings: [first] }: Row) => first && <FindingLink id={id} finding={first} />;
  const columns: Column<Row>[] = [
    { title: "", class: "pick", cell: checkbox },
    { title: "Session", class: "tree", cell: name },
    { title: "State", cell: state },
    { title: "Started", class: "muted", cell: ({ createdAt }) => localTime(createdAt) },
    byFinding
      ? { title: "Finding", class: "clipped", cell: firstFinding }
      : { title: "Models", class: "clipped models minor", cell: ({ models }) => models.join(", ") },
    { title: "Steps", class: "figure minor", cell: (row) => bounded(row, grouped(row.stepCount)) },
    { title: "Tokens", class: "figure minor", cell: (row) => bounded(row, tokens(row.totals)) },
    { title: "Cost", class: "figure", cell: (row) => bounded(row, totalCost(row.totals)) },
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
