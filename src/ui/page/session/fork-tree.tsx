import { grouped } from "../../../base/quantities.js";
import { StateBadges } from "../parts/badges.js";
import { cost, tokens } from "../parts/figures.js";
import { Stack, Table, TreeCell } from "../parts/layout.js";
import { Await } from "../parts/states.js";
import { Link } from "../parts/text.js";
import { compareHref, sessionHref } from "../route.js";
import { type Answer, ask } from "../server.js";
import { useLoad } from "../use-load.js";

const POLL_MS = 2000;

export function ForkTree({ id }: { id: string }) {
  const loaded = useLoad(() => ask("family", { session: id }), [id], { everyMs: () => POLL_MS });
  return (
    <Stack inside>
      <Await loaded={loaded}>{(branches) => <Branches id={id} branches={branches} />}</Await>
    </Stack>
  );
}

function Branches({ id, branches }: { id: string; branches: Answer<"family"> }) {
  const longest = branches.reduce((most, { session }) => Math.max(most, session.stepCount), 1);
  const width = (steps: number) => ({ width: `${(100 * Math.max(0, steps)) / longest}%` });
  return (
    <>
      <Table label="Forks" columns={["Branch", "Steps", "State"]} figures={["Tokens spent", "Spent", "Inherited", ""]}>
        {branches.map(({ session }, index) => {
          const { parent, stepCount, totals } = session;
          return (
            <tr key={session.id} aria-current={session.id === id}>
              <TreeCell rows={branches} index={index}>
                <Link to={sessionHref(session.id)}>{session.id}</Link>
                {parent && <span class="muted">at step {parent.step}</span>}
              </TreeCell>
              <td>
                <span class="branch">
                  <i class="inherited" style={width(parent?.step ?? 0)} />
                  <i style={width(stepCount - (parent?.step ?? 0))} />
                </span>
                {grouped(stepCount)}
              </td>
              <td>
                <StateBadges session={session} />
              </td>
              <td class="figure">{tokens(totals.spent)}</td>
              <td class="figure">{cost(totals.spent)}</td>
              <td class="figure muted">{parent && cost(totals.inherited)}</td>
              <td>{parent && <a href={compareHref(parent.id, session.id)}>Compare with parent</a>}</td>
            </tr>
          );
        })}
      </Table>
      <p class="muted">
        {branches.length > 1
          ? "A fork takes over the steps before it, in grey, and does not pay for them again."
          : "No forks yet. Choose a model step in the timeline, and open “Edit and fork”."}
      </p>
    </>
  );
}
