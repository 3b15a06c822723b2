import { withFlags } from "../../../base/advice.js";
import { localTime } from "../../../base/quantities.js";
import { StateBadges } from "../parts/badges.js";
import { SessionFigures } from "../parts/figures.js";
import { Await, Empty, Notice } from "../parts/states.js";
import { chosenTab, Tabs } from "../parts/tabs.js";
import { Tags } from "../parts/tags.js";
import { StepLink, Text } from "../parts/text.js";
import { compareHref, href, hrefWith, type Route, useTitle } from "../route.js";
import type { SessionSource, VersionedView } from "../source.js";
import { useLoad } from "../use-load.js";
import { ForkTree } from "./fork-tree.js";
import { Health } from "./health.js";
import { Timeline } from "./timeline.js";
import { Turns } from "./turns.js";

const RUNNING_POLL_MS = 1000;
const SEALED_POLL_MS = 10_000;

type Diagnosis = VersionedView["diagnosis"];

export function SessionPage({ source, query }: { source: SessionSource; query: Route["query"] }) {
  useTitle(source.id);
  const everyMs = (view?: VersionedView) => (view?.diagnosis.sealed ? SEALED_POLL_MS : RUNNING_POLL_MS);
  const loaded = useLoad<VersionedView>(
    async (last) => (await source.view(last?.version)) ?? (last as VersionedView),
    [source.id],
    source.live ? { everyMs } : {},
  );
  const tabs = {
    timeline: "Timeline",
    ...(loaded.data?.turns.length && { turns: "Turns" }),
    ...(source.live && { forks: "Forks" }),
    health: "Health",
  };
  const tab = chosenTab(tabs, query.view);

  return (
    <main class="session">
      <Await loaded={loaded}>
        {(view) => (
          <>
            <header class="session-head">
              <Heading diagnosis={view.diagnosis} live={source.live} />
              <SessionFigures session={view.diagnosis} withCalls />
              <Tabs name="view" tabs={tabs} chosen={tab} />
            </header>
            {tab !== "health" && <Trouble diagnosis={view.diagnosis} />}
            {tab === "timeline" && view.rows.length > 0 && <Timeline source={source} view={view} query={query} />}
            {tab === "timeline" && view.rows.length === 0 && <NoSteps diagnosis={view.diagnosis} />}
            {tab === "turns" && <Turns id={source.id} turns={view.turns} />}
            {tab === "forks" && <ForkTree id={source.id} />}
            {tab === "health" && <Health diagnosis={view.diagnosis} />}
          </>
        )}
      </Await>
    </main>
  );
}

function Heading({ diagnosis, live }: { diagnosis: Diagnosis; live: boolean }) {
  const { id, parent, createdAt, tags } = diagnosis;
  const from = parent && (live ? <StepLink {...parent} /> : <Text>{`${parent.id} at step ${parent.step}`}</Text>);
  return (
    <div class="heading">
      <h1>
        <Text>{id}</Text> <StateBadges session={diagnosis} />
        <Tags tags={tags} linked={live} />
      </h1>
      <p class="muted">
        {localTime(createdAt)}
        {from && <> · forked from {from}</>}
        {live && " · "}
        {live && <a href={parent ? compareHref(parent.id, id) : href(["compare"], { a: id })}>compare</a>}
      </p>
    </div>
  );
}

function Trouble({ diagnosis: { reasons, stopped, thrown, readable } }: { diagnosis: Diagnosis }) {
  const [first, ...others] = [...reasons, stopped, thrown === null ? null : `The agent threw: ${thrown}`].filter(
    (text) => text !== null,
  );
  if (first === undefined) return null;
  return (
    <Notice tone={readable ? "warn" : "bad"}>
      <Text>{first}</Text> {!readable && "Steps may be missing. "}
      <a href={hrefWith({ view: "health" })}>{others.length > 0 ? `${others.length} more` : "Details"}</a>
    </Notice>
  );
}

function NoSteps({ diagnosis: { integrity, warnings } }: { diagnosis: Diagnosis }) {
  if (integrity === "unsealed") return <Empty title="No steps yet">Each call appears here when it ends.</Empty>;
  return (
    <Empty title="No steps">
      <Text>{withFlags(warnings.join(" "))}</Text>
    </Empty>
  );
}
