import { duration, grouped, localTime } from "../../../cli/views/quantities.js";
import type { Branch } from "../../data/family.js";
import { StateBadges } from "../parts/badges.js";
import { tokens, totalCost } from "../parts/figures.js";
import { Text } from "../parts/text.js";
import { TreeLines } from "../parts/tree-lines.js";
import { sessionHref } from "../route.js";

interface Props {
  branches: Branch[];
  picked: string[];
  pick(id: string): void;
}

export function SessionTable({ branches, picked, pick }: Props) {
  return (
    <div class="table">
      <table aria-label="Sessions">
        <thead>
          <tr>
            <th class="pick" />
            <th>Session</th>
            <th>State</th>
            <th>Started</th>
            <th>Models</th>
            <th class="figure">Steps</th>
            <th class="figure">Tokens</th>
            <th class="figure">Cost</th>
            <th class="figure">Duration</th>
          </tr>
        </thead>
        <tbody>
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
                  <a href={sessionHref(session.id)}>
                    <Text>{session.id}</Text>
                  </a>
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
        </tbody>
      </table>
    </div>
  );
}
