import { useContext, useLayoutEffect } from "preact/hooks";
import { withFlags } from "../../../base/advice.js";
import { counted, localTime } from "../../../base/quantities.js";
import { safeText } from "../../../base/safe-text.js";
import type { Finding } from "../../../inspect/findings/detect.js";
import { describeState, StateBadges, Tags } from "../parts/badges.js";
import { Figures, SessionFigures } from "../parts/figures.js";
import { Await, chosenTab, Empty, Failure, Notice, Tabs } from "../parts/layout.js";
import { SessionLink, Text } from "../parts/text.js";
import { report, sessionInReport } from "../report.js";
import { compareHref, href, hrefWith, type Route, replaceRoute, sessionHref, useTitle } from "../route.js";
import { allAnswered, ask } from "../server.js";
import { useLoad } from "../use-load.js";
import { AgentCommand, WithAgent } from "./agent-command.js";
import { ForkTree } from "./fork-tree.js";
import { FindingLine, Health } from "./health.js";
import { Timeline } from "./timeline.js";
import { Turns } from "./turns.js";
import { useSessionAnswer, type VersionedView, Viewed } from "./viewed.js";
import { Workspace } from "./workspace.js";

const GROWING_POLL_MS = 1000;
const ENDED_POLL_MS = 10_000;

function pollMs(view: VersionedView | undefined): number {
  if (view?.isPartial) return 0;
  return view?.session.sealed || view?.session.state === "killed" ? ENDED_POLL_MS : GROWING_POLL_MS;
}

export function SessionPage({ id, query }: { id: string; query: Route["query"] }) {
  useTitle(id);
  async function load(last: VersionedView | undefined): Promise<VersionedView> {
    // Reading the rest holds the server up, so what is needed to draw the beginning goes first.
    if (last?.isPartial) await allAnswered;
    const mayBePartial = !last && Object.keys(query).length === 0;
    return (await ask("overview", { session: id, version: last?.version, mayBePartial })) ?? (last as VersionedView);
  }
  const loaded = useLoad(load, [id], report ? {} : { everyMs: pollMs });
  const { session, span } = loaded.data ?? {};
  // It was named by one of its traces.
  const isElsewhere = session !== undefined && session.id !== id;
  useLayoutEffect(() => {
    if (isElsewhere) replaceRoute(sessionHref(session.id, { span, ...query }));
  }, [isElsewhere]);

  return (
    <main class="session">
      <Await loaded={isElsewhere ? { stale: true } : loaded}>
        {(view) => (
          <Viewed.Provider value={{ view, query }}>
            <WithAgent>
              <Session />
            </WithAgent>
          </Viewed.Provider>
        )}
      </Await>
    </main>
  );
}

function Session() {
  const { view, query } = useContext(Viewed);
  const checkup = useSessionAnswer("checkup");
  const { totals, findings = [] } = checkup.data ?? {};
  const session = { ...view.session, totals };
  const forks = report && report.family.length - 1;
  const tabs = {
    timeline: "Timeline",
    ...(view.turnCount > 0 && { turns: "Turns" }),
    ...(view.hasFiles && { files: "Files" }),
    ...(forks !== 0 && { forks: "Forks" }),
    health: "Health",
  };
  const tab = chosenTab(tabs, query.view);
  return (
    <>
      <header class="session-head">
        <div class="heading">
          <h1>
            <Text>{session.id}</Text> {!view.isPartial && <StateBadges session={session} />}
            <Tags tags={session.tags} linked={!report} />
          </h1>
          <Origin />
        </div>
        {view.isPartial ? <Figures of={{ Steps: "Reading…" }} /> : <SessionFigures session={session} withCalls />}
        <div class="session-bar">
          <Tabs name="view" tabs={tabs} chosen={tab} />
          <AgentCommand operation="replay" />
        </div>
      </header>
      <Failure error={checkup.error} />
      {tab !== "health" && !view.isPartial && <Trouble />}
      {tab !== "health" && <FirstFinding findings={findings} />}
      {tab === "timeline" && (view.rows.length > 0 ? <Timeline /> : <NoSteps />)}
      {tab === "turns" && <Turns />}
      {tab === "files" && <Workspace />}
      {tab === "forks" && <ForkTree id={session.id} />}
      {tab === "health" && !view.isPartial && <Health findings={findings} />}
    </>
  );
}

function Origin() {
  const { id, parent, createdAt } = useContext(Viewed).view.session;
  const comparison = parent ? compareHref(parent.id, id) : href(["compare"], { a: id });
  return (
    <p class="muted">
      {localTime(createdAt)}
      {parent && (
        <>
          {" "}
          · forked from <SessionLink {...parent} />
        </>
      )}
      {(!report || sessionInReport(parent?.id)) && (
        <>
          {" "}
          · <a href={comparison}>compare</a>
        </>
      )}
    </p>
  );
}

function Trouble() {
  const { session, problems, warnings, rows } = useContext(Viewed).view;
  const { state, stopped, thrown } = session;
  const unverified = rows.filter((row) => row.unverified).length;
  const past = unverified > 0 ? ` What could be read past the damage is shown as unverified.` : "";
  const opening =
    state === "damaged" ? `${problems[0]} Steps may be missing.${past}` : (stopped ?? describeState(state));
  // A run that is going has not yet had the time to capture anything.
  const faults = state === "running" ? [] : problems.slice(Number(state === "damaged"));
  const [first, ...others] = [opening, ...faults, thrown !== null && `The agent threw: ${thrown}`, ...warnings].filter(
    Boolean,
  ) as string[];
  if (first === undefined) return null;
  return (
    <Notice tone={state === "damaged" || state === "killed" ? "bad" : state === "running" ? "info" : "warn"}>
      <Text>{withFlags(first)}</Text>{" "}
      <a href={hrefWith({ view: "health" })}>{others.length > 0 ? `${others.length} more` : "Details"}</a>
    </Notice>
  );
}

/** The others are under Health, so that the steps keep their room. */
function FirstFinding({ findings }: { findings: Finding[] }) {
  const finding = findings.find(({ recovered }) => !recovered) ?? findings[0];
  if (!finding) return null;
  return (
    <Notice tone="warn">
      <FindingLine finding={finding} />
      {findings.length > 1 && " · "}
      {findings.length > 1 && <a href={hrefWith({ view: "health" })}>{counted(findings.length - 1, "more finding")}</a>}
    </Notice>
  );
}

function NoSteps() {
  const { session, warnings } = useContext(Viewed).view;
  if (session.state === "running") return <Empty title="No steps yet" />;
  return <Empty title="No steps">{safeText(warnings.join(" "))}</Empty>;
}
