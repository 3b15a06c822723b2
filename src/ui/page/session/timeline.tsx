import { useContext, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { counted } from "../../../base/quantities.js";
import { filterTree } from "../../../base/trees.js";
import type { Row, StepRow } from "../../../inspect/page/session-view.js";
import { parseRowId } from "../../../inspect/row-id.js";
import { Empty, Failure, Notice } from "../parts/layout.js";
import { Highlight } from "../parts/text.js";
import { hrefWith, type Route, setQuery, toQuery } from "../route.js";
import { ask } from "../server.js";
import { RowPane } from "../step/row-pane.js";
import { useLoad } from "../use-load.js";
import { KeyHints, useTimelineKeys } from "./keys.js";
import { Viewed } from "./viewed.js";
import { Waterfall } from "./waterfall.js";

export function Timeline() {
  const { view, query } = useContext(Viewed);
  const { q: text = "", show = "" } = query;
  const search = async () => text && { text, hits: await ask("find", { session: view.session.id, query: text }) };
  const loaded = useLoad(search, [text, text && view.version], { delayMs: 150 });
  const found = (text && loaded.data) || undefined;
  const snippets = useMemo(() => found && new Map(found.hits.map(({ span, snippet }) => [span, snippet])), [found]);
  const isAnyKind = show === "" || show === "unfolded";
  const rows = useMemo(() => {
    const isOfKind = ({ kind, failed }: Row) => isAnyKind || (show === "errors" ? failed === true : kind === show);
    // A search finds folded groups too.
    const isShown = (row: Row) => (snippets ? snippets.has(row.span) : show === "unfolded" || !isFolded(row));
    return filterTree(view.rows, (row) => isOfKind(row) && isShown(row));
  }, [view, snippets, show]);
  const kinds = useMemo(() => [...new Set(view.rows.filter(isStep).map(({ kind }) => kind))], [view]);
  const isFiltered = !isAnyKind || Boolean(snippets);
  const steps = rows.filter(isStep);
  const groupCount = rows.length - steps.length;
  const count = counted(steps.length, "step") + (groupCount > 0 ? `, ${counted(groupCount, "group")}` : "");
  const status = view.isPartial ? "Reading…" : count;
  const turns = found?.hits.flatMap(({ turn }) => turn ?? []) ?? [];

  const isNamed = (query.span ?? query.step) !== undefined;
  const current = isNamed
    ? rowNamed(view.rows, query)
    : (steps.find(({ forkPoint }) => forkPoint) ?? steps[0] ?? rows[0]);
  // Keys can come faster than renders, so the place is kept here too.
  const place = useRef(current?.span);
  place.current = current?.span;
  const choose = (row: Row | undefined) => {
    if (!row) return;
    place.current = row.span;
    setQuery({ span: row.span, step: undefined });
  };
  const at = () => rows.findIndex(({ span }) => span === place.current);
  // A number is good only for the moment, so the address names the span from the start.
  useLayoutEffect(() => {
    if (query.span === undefined) choose(current);
  });
  useLayoutEffect(() => {
    if (isFiltered && at() < 0) choose(rows[0]);
  }, [show, found?.text]);
  const onSearchKey = useTimelineKeys(rows, at, choose);

  return (
    <Highlight.Provider value={text}>
      <div class="timeline">
        <section class="steps" aria-label="Steps">
          <div class="toolbar">
            <input
              type="search"
              placeholder="Search this run"
              aria-label="Search this run"
              value={text}
              onInput={toQuery("q")}
              onKeyDown={onSearchKey}
            />
            <select aria-label="Steps to show" value={show} onChange={toQuery("show")}>
              <option value="">All steps</option>
              {view.rows.some(isFolded) && <option value="unfolded">All steps and all groups</option>}
              <option value="errors">Errors</option>
              {kinds.map((kind) => (
                <option key={kind}>{kind}</option>
              ))}
            </select>
          </div>
          <Failure error={loaded.error} />
          {turns.length > 0 && (
            <Notice tone="info">
              <a href={hrefWith({ view: "turns" })}>Found in {counted(turns.length, "turn")} with no steps</a>
            </Notice>
          )}
          {rows.length === 0 && <Empty title="No step matches" />}
          {rows.length > 0 && <Waterfall {...{ rows, isFiltered, snippets, choose }} current={current?.span} />}
          <footer>
            <span role="status">{text && found?.text !== text && !loaded.error ? "Searching…" : status}</span>
            <KeyHints />
          </footer>
        </section>
        {current && <RowPane span={current.span} />}
        {!current && isNamed && (
          <Empty title="The session has no such step">The address may be that of another run.</Empty>
        )}
      </div>
    </Highlight.Provider>
  );
}

function rowNamed(rows: Row[], { span, step = "" }: Route["query"]): Row | undefined {
  if (span === undefined) return rows.find(({ id }) => id === parseRowId(step));
  return rows.find((row) => row.span === span) ?? rows.filter(isStep).find(({ spans }) => spans?.includes(span));
}

function isStep(row: Row): row is StepRow {
  return "provenance" in row;
}

function isFolded(row: Row): boolean {
  return "folded" in row && row.folded;
}
