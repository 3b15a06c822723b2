import { duration, grouped, localTime } from "../../../cli/views/quantities.js";
import type { Branch } from "../../data/family.js";
import { StateBadges } from "../parts/badges.js";
import { tokens, totalCost } from "../parts/figures.js";
import { Table } from "../parts/table.js";
import { Link, Text } from "../parts/text.js";
import { TreeLines } from "../parts/tree-lines.js";
import { sessionHref } from "../route.js";

interface Props {
  branches: Branch[];
  picked: string[];
  pick(id: string): void;
}

export function SessionTable({ branches, picked, pick }: Props) {
  return (
    <Table
      label="Sessions"
      columns={["", "Session", "State", "Started", "Models"]}
      figures={["Steps", "Tokens", "Cost", "Duration"]}
    >
      {branches.map(({ session }, index) => (
        <tr key={session.id}>
          <td class="pick">
            <input
              type="checkbox"
              aria-label={`Compare ${session.id}`}
              checked={picked.includes(session.id)}
              onChange={() => pick(session.id)}
            />
          </td>
          <td class="tree">
            <div>
              <TreeLines rows={branches} index={index} />
              <Link to={sessionHref(session.id)}>{session.id}</Link>
              {session.parent && <span class="muted">at step {session.parent.step}</span>}
            </div>
          </td>
          <td>
            <StateBadges session={session} />
          </td>
          <td class="muted">{localTime(session.createdAt)}</td>
          <td class="clipped">
            <Text>{session.models.join(", ")}</Text>
          </td>
          <td class="figure">{grouped(session.stepCount)}</td>
          <td class="figure">{tokens(session.totals)}</td>
          <td class="figure">{totalCost(session.totals)}</td>
          <td class="figure">{duration(session.durationMs)}</td>
        </tr>
      ))}
    </Table>
  );
}
