import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { counted } from "../../../base/quantities.js";
import { Empty, Failure } from "../parts/layout.js";
import { Highlight } from "../parts/text.js";
import { setQuery, toQuery } from "../route.js";
import { type SessionProps, StepPane } from "../step/step-pane.js";
import { useLoad } from "../use-load.js";
import { Waterfall } from "./waterfall.js";

export function Timeline({ source, view, query }: SessionProps) {
  const { q: text = "", show = "" } = query;
  const found = useLoad(async () => (text ? source.find(text) : null), [text, text && view.version], { delayMs: 150 });
  const hits = text ? found.data : undefined;
  const snippets = useMemo(() => hits && new Map(hits.map(({ step, snippet }) => [step, snippet])), [hits]);
  const rows = useMemo(() => {
    const ofKind = view.rows.filter(({ kind, failed }) => show === "" || (show === "errors" ? failed : kind === show));
    return snippets ? ofKind.filter(({ step }) => snippets.has(step)) : ofKind;
  }, [view, snippets, show]);

  const usual = rows.find(({ forkPoint }) => forkPoint) ?? rows[0];
  const step = query.step === undefined ? usual?.step : Number(query.step);
  const box = useRef<HTMLInputElement>(null);

  // Keys can come faster than renders, so the place is kept here too.
  const place = useRef(step);
  place.current = step;
  const choose = (next: number | undefined) => {
    if (next === undefined) return;
    place.current = next;
    setQuery({ step: next, fork: undefined });
  };
  const at = () => rows.findIndex((row) => row.step === place.current);
  const move = (by: number) => choose(rows[at() + by]?.step);
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Home: () => choose(rows[0]?.step),
    End: () => choose(rows.at(-1)?.step),
    e: () => choose([...rows.slice(at() + 1), ...rows].find(({ failed }) => failed)?.step),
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
              <option value="errors">Errors</option>
              {Object.keys(view.diagnosis.counts).map((kind) => (
                <option key={kind}>{kind}</option>
              ))}
            </select>
          </div>
          <Failure error={found.error} />
          {rows.length === 0 && <Empty title="No step matches" />}
          {rows.length > 0 && <Waterfall {...{ source, view, rows, snippets, step, choose }} />}
          <footer>
            <span role="status">{text && found.stale ? "Searching…" : counted(rows.length, "step")}</span>
            <span class="keys">
              <kbd>j</kbd> <kbd>k</kbd> step <kbd>e</kbd> next error <kbd>/</kbd> search
            </span>
          </footer>
        </section>
        {step !== undefined && <StepPane {...{ source, view, step, query }} />}
      </div>
    </Highlight.Provider>
  );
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
