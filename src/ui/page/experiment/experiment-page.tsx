import { withFlags } from "../../../base/advice.js";
import { counted, grouped } from "../../../base/quantities.js";
import {
  describeCounts,
  describeDifference,
  describeUnknowns,
  hasRegressed,
  isInconclusive,
  measureRows,
} from "../../../explore/experiment/describe.js";
import { STOP_REASONS } from "../../../explore/stop-reasons.js";
import { InvestigationHead } from "../explore/investigation-head.js";
import { Await, Card, Notice, Notices, Page } from "../parts/layout.js";
import { type Column, Table } from "../parts/table.js";
import { Block } from "../parts/text.js";
import { type Route, useTitle } from "../route.js";
import { ask, type Reply } from "../server.js";
import { useLoad } from "../use-load.js";
import { ScorePlot } from "./score-plot.js";
import { SessionResults } from "./session-results.js";

const RUNNING_POLL_MS = 2000;
/** One that has stopped may be resumed. */
const STOPPED_POLL_MS = 10_000;
const SHOWN_REASONS = 3;

type Experiment = Reply<"experimentView">;

const MEASURE_COLUMNS: Column<string[]>[] = ["Measure", "Before", "After", "Change"].map((title, index) => ({
  title,
  class: index > 0 ? "figure" : undefined,
  cell: (row) => row[index],
}));

export function ExperimentPage({ id, query }: { id: string; query: Route["query"] }) {
  useTitle(`Experiment ${id}`);
  const everyMs = (last?: Experiment) => (last?.stoppedReason ? STOPPED_POLL_MS : RUNNING_POLL_MS);
  const loaded = useLoad(() => ask("experimentView", { id }), [id], { everyMs });
  return (
    <Page>
      <Await loaded={loaded}>
        {(experiment) => (
          <>
            <InvestigationHead title={`Experiment ${id}`} file={experiment} rollouts={experiment.rollouts}>
              {describeExtent(experiment)}
            </InvestigationHead>
            <Notices tone="warn" of={[describeState(experiment)]} />
            <div class="beside">
              <Summary experiment={experiment} />
              <ScorePlot sessions={experiment.sessions} />
            </div>
            <SessionResults experiment={experiment} change={query.change} />
          </>
        )}
      </Await>
    </Page>
  );
}

function Summary({ experiment }: { experiment: Experiment }) {
  const { title, difference, diagnostics } = experiment;
  return (
    <div class="stack bare">
      <Card title="The change">
        <Block text={title} />
      </Card>
      <Notice tone={hasRegressed(experiment) || isInconclusive(experiment) ? "warn" : "info"}>
        <strong>{describeCounts(experiment)}</strong>
        <p>{describeDifference(experiment)}</p>
      </Notice>
      {difference && <Table label="Before and after" columns={MEASURE_COLUMNS} rows={measureRows(experiment)} />}
      <Notices tone="warn" of={diagnostics.map(({ message }) => message)} />
      <Notices
        tone="warn"
        of={describeUnknowns(experiment)
          .slice(0, SHOWN_REASONS)
          .map((why) => `Unknown. ${why}`)}
      />
    </div>
  );
}

function describeExtent({ sessions, repeat }: Experiment): string {
  const untouched = sessions.filter(({ touched }) => touched === false).length;
  const repeats = repeat > 1 ? `, each run ${repeat} times` : "";
  return `${counted(sessions.length, "session")}${repeats}, ${grouped(untouched)} untouched`;
}

/** Nothing for one that has finished. */
function describeState({ id, state, sessions }: Experiment): string | null {
  if (state === "finished") return null;
  const trials = sessions.flatMap((session) => session.trials);
  const progress = `${grouped(trials.filter(Boolean).length)} of ${counted(trials.length, "trial")}`;
  if (state === "running") return `It is still running, and has saved ${progress}.`;
  if (state === "running, or killed")
    return `It has saved ${progress} from another machine. It is still running there, or was killed.`;
  const limit = state.startsWith("max-") ? " and a higher limit" : "";
  return `It stopped with ${progress} saved: ${withFlags(STOP_REASONS[state])}. To go on, run it again with --resume ${id}${limit}.`;
}
