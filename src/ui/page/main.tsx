/*! Includes Preact. The MIT License (MIT), Copyright (c) 2015-present Jason Miller. */

import { render } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { ComparePage } from "./compare/compare-page.js";
import { ExperimentPage } from "./experiment/experiment-page.js";
import { BlamePage } from "./explore/blame-page.js";
import { InvestigationsPage } from "./explore/investigations-page.js";
import { SearchPage } from "./explore/search-page.js";
import { Badge, Icon } from "./parts/badges.js";
import { Empty } from "./parts/layout.js";
import { report } from "./report.js";
import { href, type Route, useRoute } from "./route.js";
import { Server, takeToken, useAnswer } from "./server.js";
import { SessionPage } from "./session/session-page.js";
import { SessionsPage } from "./sessions/sessions-page.js";
import { TriagePage } from "./sessions/triage-page.js";
import { useStored } from "./storage.js";
import "./styles/all.css";

const INVESTIGATIONS = ["investigations", "experiments", "searches", "blames"];
const SECTIONS = [
  { title: "Sessions", paths: ["sessions"] },
  { title: "Triage", paths: ["triage"] },
  { title: "Compare", paths: ["compare"] },
  { title: "Investigations", paths: INVESTIGATIONS },
];

function App() {
  const route = useRoute();
  const [section = "sessions"] = route.path;
  const links = SECTIONS.map(({ title, paths }) => (
    <a key={title} href={href(paths.slice(0, 1))} aria-current={paths.includes(section) ? "page" : undefined}>
      {title}
    </a>
  ));
  const about = useAnswer("about", {}).data;
  return (
    <Server.Provider value={about}>
      <header class="top">
        <a class="brand" href={href([])} aria-label="rewind-otel">
          <Icon name="rewind" />
          <span>rewind-otel</span>
        </a>
        <nav>{report ? <span class="muted">Report</span> : links}</nav>
        {!report && about?.isReadOnly && <Badge tone="plain">read-only</Badge>}
        <ThemeSwitch />
      </header>
      <View key={route.path.join("/")} {...route} />
    </Server.Provider>
  );
}

function View({ path: [section = "sessions", id = report?.family[0]?.session.id], query }: Route) {
  if (section === "sessions") return id ? <SessionPage id={id} query={query} /> : <SessionsPage query={query} />;
  if (section === "compare") return <ComparePage query={query} />;
  if (section === "triage") return <TriagePage query={query} />;
  if (section === "experiments" && id) return <ExperimentPage id={id} query={query} />;
  if (section === "searches" && id) return <SearchPage id={id} />;
  if (section === "blames" && id) return <BlamePage id={id} />;
  if (INVESTIGATIONS.includes(section)) return <InvestigationsPage />;
  return <Empty title="There is no such view." />;
}

/** The system's theme holds until this is pressed. */
function ThemeSwitch() {
  const [chosen, setChosen] = useStored<string>("localStorage", "theme");
  useLayoutEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen;
  }, [chosen]);

  function flip() {
    const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    setChosen(isDark ? "light" : "dark");
  }

  return (
    <button type="button" class="quiet" onClick={flip} title="Light or dark" aria-label="Light or dark">
      <Icon name="theme" />
    </button>
  );
}

if (!report) takeToken();
render(<App />, document.getElementById("app") as HTMLElement);
