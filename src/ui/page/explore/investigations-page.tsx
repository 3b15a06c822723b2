import { localTime } from "../../../base/quantities.js";
import { cost } from "../parts/figures.js";
import { Stack, Table } from "../parts/layout.js";
import { Await, Empty, Notice } from "../parts/states.js";
import { Link, StepLink, Text } from "../parts/text.js";
import { href, sessionHref, useTitle } from "../route.js";
import { type Answer, ask } from "../server.js";
import { useLoad } from "../use-load.js";
import { verdictOf } from "./blame-page.js";

const POLL_MS = 3000;

type Listed = Answer<"investigations">;

export function InvestigationsPage() {
  useTitle("Searches and blames");
  const loaded = useLoad(() => ask("investigations", {}), [], { everyMs: () => POLL_MS });
  return (
    <Stack>
      <h1>Searches and blames</h1>
      <Await loaded={loaded}>
        {({ searches, blames, unreadable }) => (
          <>
            {unreadable.map((reason) => (
              <Notice key={reason} tone="warn">
                {reason}
              </Notice>
            ))}
            {searches.length > 0 && <Searches searches={searches} />}
            {blames.length > 0 && <Blames blames={blames} />}
            {searches.length + blames.length === 0 && (
              <Empty title="None yet">What “rewind-otel search” and “rewind-otel blame” find appears here.</Empty>
            )}
          </>
        )}
      </Await>
    </Stack>
  );
}

function Searches({ searches }: Pick<Listed, "searches">) {
  return (
    <Table label="Searches" columns={["Search", "From", "Started", "Strategy", "Best"]} figures={["Rollouts", "Cost"]}>
      {searches.map(({ id, parent, createdAt, strategy, best, rollouts, costUsd }) => (
        <tr key={id}>
          <td>
            <Link to={href(["searches", id])}>{id}</Link>
          </td>
          <td>
            <StepLink {...parent} />
          </td>
          <td class="muted">{localTime(createdAt)}</td>
          <td>{strategy}</td>
          <Text as="td" class="clipped">
            {best?.label ?? ""}
          </Text>
          <td class="figure">{rollouts}</td>
          <td class="figure">{cost({ costUsd })}</td>
        </tr>
      ))}
    </Table>
  );
}

function Blames({ blames }: Pick<Listed, "blames">) {
  return (
    <Table label="Blames" columns={["Blame", "Session", "Started", "Finding"]} figures={["Rollouts", "Cost"]}>
      {blames.map((blame) => (
        <tr key={blame.id}>
          <td>
            <Link to={href(["blames", blame.id])}>{blame.id}</Link>
          </td>
          <td>
            <Link to={sessionHref(blame.session)}>{blame.session}</Link>
          </td>
          <td class="muted">{localTime(blame.createdAt)}</td>
          <td>{verdictOf(blame)}</td>
          <td class="figure">{blame.rollouts}</td>
          <td class="figure">{cost(blame)}</td>
        </tr>
      ))}
    </Table>
  );
}
