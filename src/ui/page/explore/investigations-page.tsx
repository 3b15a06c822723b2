import { localTime } from "../../../base/quantities.js";
import { cost } from "../parts/figures.js";
import { Await, Empty, Notices, Stack } from "../parts/layout.js";
import { type Column, Table } from "../parts/table.js";
import { Link, SessionLink, StepLink } from "../parts/text.js";
import { href, useTitle } from "../route.js";
import { type Reply, useAnswer } from "../server.js";
import { verdictOf } from "./blame-page.js";

type Search = Reply<"investigations">["searches"][number];
type Blame = Reply<"investigations">["blames"][number];

const SEARCH_COLUMNS: Column<Search>[] = [
  { title: "Search", cell: ({ id }) => <Link to={href(["searches", id])}>{id}</Link> },
  { title: "From", cell: ({ parent }) => <StepLink {...parent} /> },
  { title: "Started", class: "muted", cell: ({ createdAt }) => localTime(createdAt) },
  { title: "Strategy", cell: ({ strategy }) => strategy },
  { title: "Best", class: "clipped", cell: ({ best }) => best?.label },
  { title: "Rollouts", class: "figure", cell: ({ rollouts }) => rollouts },
  { title: "Cost", class: "figure", cell: cost },
];

const BLAME_COLUMNS: Column<Blame>[] = [
  { title: "Blame", cell: ({ id }) => <Link to={href(["blames", id])}>{id}</Link> },
  { title: "Session", cell: ({ session }) => <SessionLink id={session} /> },
  { title: "Started", class: "muted", cell: ({ createdAt }) => localTime(createdAt) },
  { title: "Finding", cell: verdictOf },
  { title: "Rollouts", class: "figure", cell: ({ rollouts }) => rollouts },
  { title: "Cost", class: "figure", cell: cost },
];

export function InvestigationsPage() {
  useTitle("Searches and blames");
  const loaded = useAnswer("investigations", {}, "watch");
  return (
    <Stack>
      <h1>Searches and blames</h1>
      <Await loaded={loaded}>
        {({ searches, blames, unreadable }) => (
          <>
            <Notices tone="warn" of={unreadable} />
            {searches.length > 0 && <Table label="Searches" columns={SEARCH_COLUMNS} rows={searches} />}
            {blames.length > 0 && <Table label="Blames" columns={BLAME_COLUMNS} rows={blames} />}
            {searches.length + blames.length === 0 && (
              <Empty title="None yet">What “rewind-otel search” and “rewind-otel blame” find appears here.</Empty>
            )}
          </>
        )}
      </Await>
    </Stack>
  );
}
