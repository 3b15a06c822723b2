import { withFlags } from "../../../base/advice.js";
import { localTime } from "../../../base/quantities.js";
import { describeCounts } from "../../../explore/experiment/describe.js";
import { cost } from "../parts/figures.js";
import { Await, Empty, Notices, Page } from "../parts/layout.js";
import { type Column, Table } from "../parts/table.js";
import { Link, SessionLink } from "../parts/text.js";
import { href, useTitle } from "../route.js";
import { type Reply, useAnswer, WATCH } from "../server.js";

type Experiment = Reply<"investigations">["experiments"][number];
type Search = Reply<"investigations">["searches"][number];
type Blame = Reply<"investigations">["blames"][number];

const EXPERIMENT_COLUMNS: Column<Experiment>[] = [
  { title: "Experiment", cell: ({ id }) => <Link to={href(["experiments", id])}>{id}</Link> },
  { title: "Change", class: "wrapped", cell: ({ title }) => title },
  { title: "Started", class: "muted", cell: ({ createdAt }) => localTime(createdAt) },
  { title: "Sessions", cell: describeCounts },
  { title: "State", cell: ({ state }) => state },
  { title: "Rollouts", class: "figure", cell: ({ rollouts }) => rollouts },
  { title: "Cost", class: "figure", cell: cost },
];

const SEARCH_COLUMNS: Column<Search>[] = [
  { title: "Search", cell: ({ id }) => <Link to={href(["searches", id])}>{id}</Link> },
  { title: "From", cell: ({ parent }) => <SessionLink {...parent} /> },
  { title: "Started", class: "muted", cell: ({ createdAt }) => localTime(createdAt) },
  { title: "Strategy", cell: ({ strategy }) => strategy },
  { title: "Best", class: "wrapped", cell: ({ best }) => best?.label },
  { title: "Rollouts", class: "figure", cell: ({ rollouts }) => rollouts },
  { title: "Cost", class: "figure", cell: cost },
];

const BLAME_COLUMNS: Column<Blame>[] = [
  { title: "Blame", cell: ({ id }) => <Link to={href(["blames", id])}>{id}</Link> },
  { title: "Session", cell: ({ session }) => <SessionLink id={session} /> },
  { title: "Started", class: "muted", cell: ({ createdAt }) => localTime(createdAt) },
  { title: "Finding", class: "wrapped", cell: ({ finding }) => withFlags(finding) },
  { title: "Rollouts", class: "figure", cell: ({ rollouts }) => rollouts },
  { title: "Cost", class: "figure", cell: cost },
];

export function InvestigationsPage() {
  useTitle("Investigations");
  const loaded = useAnswer("investigations", {}, WATCH);
  return (
    <Page>
      <h1>Investigations</h1>
      <Await loaded={loaded}>
        {({ experiments, searches, blames, unreadable }) => (
          <>
            <Notices tone="warn" of={unreadable} />
            {experiments.length > 0 && <Table label="Experiments" columns={EXPERIMENT_COLUMNS} rows={experiments} />}
            {searches.length > 0 && <Table label="Searches" columns={SEARCH_COLUMNS} rows={searches} />}
            {blames.length > 0 && <Table label="Blames" columns={BLAME_COLUMNS} rows={blames} />}
            {experiments.length + searches.length + blames.length === 0 && (
              <Empty title="None yet">What “rewind-otel experiment”, “search” and “blame” find appears here.</Empty>
            )}
          </>
        )}
      </Await>
    </Page>
  );
}
