import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { counted, duration, grouped, localTime } from "../../../base/quantities.js";
import type { Branch } from "../../../inspect/family.js";
import { StateBadges, Tags } from "../parts/badges.js";
import { tokens, totalCost } from "../parts/figures.js";
import { Table, TreeCell } from "../parts/layout.js";
import { Link, Text } from "../parts/text.js";
import { sessionHref } from "../route.js";

interface Props {
  branches: Branch[];
  picked: string[];
  pick(id: string): void;
}

/** A search leaves dozens of forks, which would push every other run out of sight. */
const SHOWN_FORKS = 5;

export function SessionTable({ branches, ...picking }: Props) {
  const [unfolded, setUnfolded] = useState<string[]>([]);
  return (
    <Table
      label="Sessions"
      columns={["", "Session", "State", "Started", "Models"]}
      figures={["Steps", "Tokens", "Cost", "Duration"]}
    >
      {families(branches).map(([id, family]) => {
        const rows = unfolded.includes(id) ? family : family.slice(0, 1 + SHOWN_FORKS);
        return (
          <Fragment key={id}>
            {rows.map(({ session }, index) => (
              <Row key={session.id} {...{ session, rows, index }} {...picking} />
            ))}
            {rows.length < family.length && (
              <tr>
                <td class="pick" />
                <td colSpan={8}>
                  <button type="button" class="more" onClick={() => setUnfolded([...unfolded, id])}>
                    Show {counted(family.length - rows.length, "more fork")}
                  </button>
                </td>
              </tr>
            )}
          </Fragment>
        );
      })}
    </Table>
  );
}

function families(branches: Branch[]): [rootId: string, Branch[]][] {
  const found: [string, Branch[]][] = [];
  for (const branch of branches) {
    if (branch.depth === 0) found.push([branch.session.id, []]);
    found.at(-1)?.[1].push(branch);
  }
  return found;
}

interface RowProps extends Omit<Props, "branches"> {
  session: Branch["session"];
  rows: Branch[];
  index: number;
}

function Row({ session, rows, index, picked, pick }: RowProps) {
  return (
    <tr>
      <td class="pick">
        <input
          type="checkbox"
          aria-label={`Compare ${session.id}`}
          checked={picked.includes(session.id)}
          onChange={() => pick(session.id)}
        />
      </td>
      <TreeCell rows={rows} index={index}>
        <Link to={sessionHref(session.id)}>{session.id}</Link>
        {session.parent && <span class="muted">at step {session.parent.step}</span>}
        <Tags tags={session.tags} linked />
      </TreeCell>
      <td>
        <StateBadges session={session} />
      </td>
      <td class="muted">{localTime(session.createdAt)}</td>
      <Text as="td" class="clipped models minor">
        {session.models.join(", ")}
      </Text>
      <td class="figure minor">{grouped(session.stepCount)}</td>
      <td class="figure minor">{tokens(session.totals)}</td>
      <td class="figure">{totalCost(session.totals)}</td>
      <td class="figure minor">{duration(session.durationMs)}</td>
    </tr>
  );
}
