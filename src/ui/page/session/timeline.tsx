import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { counted } from "../../../base/quantities.js";
import { filterTree } from "../../../base/trees.js";
import { parseRowId, type RowId } from "../../../inspect/row-id.js";
import type { Row } from "../../../inspect/session-view.js";
import { Empty, Failure } from "../parts/layout.js";
import { Highlight } from "../parts/text.js";
import { setQuery, toQuery } from "../route.js";
import { GroupPane } from "../step/group-pane.js";
import { type SessionProps, StepPane } from "../step/step-pane.js";
import { useLoad } from "../use-load.js";
import { Waterfall } from "./waterfall.js";

export function Timeline({ source, view, query }: SessionProps) {
  const { q: text = "", show = "" } = query;
  const found = useLoad(async () => (text ? source.find(text) : null), [text, text && view.version], { delayMs: 150 });
  const hits = text ? found.data : undefined;
  const snippets = useMemo(() => hits && new Map(hits.map(({ id, snippet }) => [id, snippet])), [hits]);
  const isAnyKind = show === "" || show === "unfolded";
  const rows = useMemo(() => {
    const isOfKind = ({ kind, failed }: Row) => isAnyKind || (show === "errors" ? failed : kind === show);
    // A search finds folded groups too.
    const isShown = (row: Row) => (snippets ? snippets.has(row.id) : show === "unfolded" || !isFolded(row));
    return filterTree(view.rows, (row) => isOfKind(row) && isShown(row));
  }, [view, snippets, show]);
  const isFiltered = !isAnyKind || Boolean(snippets);
  const steps = rows.filter((row) => "step" in row);
  const groupCount = rows.length - steps.length;
  const status = counted(steps.length, "step") + (groupCount > 0 ? `, ${counted(groupCount, "group")}` : "");

  const usual = steps.find(({ forkPoint }) => forkPoint) ?? (isFiltered ? rows[0] : (steps[0] ?? rows[0]));
  const current = query.step === undefined ? usual?.id : parseRowId(query.step);
  const box = useRef<HTMLInputElement>(null);

  // Keys can come faster than renders, so the place is kept here too.
  const place = useRef(current);
  place.current = current;
  const choose = (next: RowId | undefined) => {
    if (next === undefined) return;
    place.current = next;
    setQuery({ step: next, fork: undefined });
  };
  const at = () => rows.findIndex((row) => row.id === place.current);
  const move = (by: number) => choose(rows[at() + by]?.id);
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Home: () => choose(rows[0]?.id),
    End: () => choose(rows.at(-1)?.id),
    e: () => choose([...rows.slice(at() + 1), ...rows].find(({ failed }) => failed)?.id),
    "/": () => box.current?.select(),
  });

  const onSearchKey = (event: KeyboardEvent) => {
    if (event.key === "Enter") move(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") box.current?.blur();
  };

  return (
    <Highlight.Provider value={text}>
      <div class="timeline">
        <section class="steps" aria-label="Steps">
          <div class="toolbar">
            <input
              ref={box}
              type="search"
              placeholder="Search this run"
              aria-label="Search this run"
              value={text}
              onInput={toQuery("q", { step: undefined })}
              onKeyDown={onSearchKey}
            />
            <select aria-label="Steps to show" value={show} onChange={toQuery("show", { step: undefined })}>
              <option value="">All steps</option>
              {view.rows.some(isFolded) && <option value="unfolded">All steps and all groups</option>}
              <option value="errors">Errors</option>
              {Object.keys(view.diagnosis.counts).map((kind) => (
                <option key={kind}>{kind}</option>
              ))}
            </select>
          </div>
          <Failure error={found.error} />
          {rows.length === 0 && <Empty title="No step matches" />}
          {rows.length > 0 && <Waterfall {...{ source, view, rows, isFiltered, snippets, current, choose }} />}
          <footer>
            <span role="status">{text && found.stale ? "Searching…" : status}</span>
            <span class="keys">
              <kbd>j</kbd> <kbd>k</kbd> step <kbd>e</kbd> next error <kbd>/</kbd> search
            </span>
          </footer>
        </section>
        {typeof current === "number" && <StepPane {...{ source, view, query }} step={current} />}
        {typeof current === "string" && <GroupPane {...{ source, view, query }} id={current} />}
      </div>
    </Highlight.Provider>
  );
}

function isFolded(row: Row): boolean {
  return "folded" in row && row.folded;
}

/** Single keys, pressed anywhere but in a field. */
function useKeys(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const action = actions[event.key];
      const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
      if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
