/*! Includes Preact. The MIT License (MIT), Copyright (c) 2015-present Jason Miller. */
import { type ComponentChildren, render } from "preact";
import { useMemo } from "preact/hooks";
import { ComparePage } from "./compare/compare-page.js";
import { embeddedSource } from "./embedded-source.js";
import { BlamePage } from "./explore/blame-page.js";
import { InvestigationsPage } from "./explore/investigations-page.js";
import { SearchPage } from "./explore/search-page.js";
import { Icon } from "./parts/icon.js";
import { Empty } from "./parts/states.js";
import { ThemeSwitch } from "./parts/theme-switch.js";
import { href, type Route, useRoute } from "./route.js";
import { serverSource, takeToken } from "./server.js";
import { SessionPage } from "./session/session-page.js";
import { SessionsPage } from "./sessions/sessions-page.js";
import type { SessionSource } from "./source.js";
import "./styles/all.css";

const SECTIONS = [
  { title: "Sessions", paths: ["sessions"] },
  { title: "Compare", paths: ["compare"] },
  { title: "Searches and blames", paths: ["searches", "blames"] },
];

function App() {
  const route = useRoute();
  const [section = "sessions"] = route.path;
  const links = SECTIONS.map(({ title, paths }) => (
    <a key={title} href={href(paths.slice(0, 1))} aria-current={paths.includes(section) ? "page" : undefined}>
      {title}
    </a>
  ));
  return (
    <Frame nav={links}>
      <View key={route.path.join("/")} {...route} />
    </Frame>
  );
}

function Report({ source }: { source: SessionSource }) {
  return (
    <Frame nav={<span class="muted">Report</span>}>
      <SessionPage source={source} query={useRoute().query} />
    </Frame>
  );
}

function View({ path: [section = "sessions", id], query }: Route) {
  const source = useMemo(() => (id === undefined ? undefined : serverSource(id)), [id]);
  if (section === "sessions")
    return source ? <SessionPage source={source} query={query} /> : <SessionsPage query={query} />;
  if (section === "compare") return <ComparePage query={query} />;
  if (section === "searches") return id === undefined ? <InvestigationsPage /> : <SearchPage id={id} />;
  if (section === "blames") return id === undefined ? <InvestigationsPage /> : <BlamePage id={id} />;
  return <Empty title="There is no such view." />;
}

function Frame({ nav, children }: { nav: ComponentChildren; children: ComponentChildren }) {
  return (
    <>
      <header class="top">
        <a class="brand" href={href([])} aria-label="rewind-otel">
          <Icon name="rewind" />
          <span>rewind-otel</span>
        </a>
        <nav>{nav}</nav>
        <ThemeSwitch />
      </header>
      {children}
    </>
  );
}

const embedded = document.getElementById("embedded")?.textContent;
const root = document.getElementById("app") as HTMLElement;

if (embedded) {
  render(<Report source={embeddedSource(JSON.parse(embedded))} />, root);
} else {
  takeToken();
  render(<App />, root);
}
