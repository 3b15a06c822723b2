import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { counted, duration } from "../../../base/quantities.js";
import type { Row, StepRow } from "../../../inspect/page/session-view.js";
import { Badge, KindIcon, ProvenanceBadge } from "../parts/badges.js";
import { tokens } from "../parts/figures.js";
import { TreeLines } from "../parts/table.js";
import { Span, Text } from "../parts/text.js";
import { ask } from "../server.js";
import { useLoad } from "../use-load.js";
import { Viewed } from "./viewed.js";

const ROW_HEIGHT = 46;
const SPARE_ROWS = 6;
/** Past this many steps, a bar on the scale of the whole run is too thin to read. */
const ZOOM_FROM = 100;

interface Props {
  rows: Row[];
  /** Set when the rows are only some of the run, and so are no tree. */
  isFiltered: boolean;
  /** Set during a search, and shown in place of the previews. */
  snippets: Map<string | undefined, string> | undefined;
  /** The chosen row's span. */
  current: string | undefined;
  choose(row: Row): void;
}

/** Only the rows in view are drawn, and only their previews are asked for. */
export function Waterfall({ rows, isFiltered, snippets, current, choose }: Props) {
  const { session, turnCount } = useContext(Viewed).view;
  const chosen = rows.findIndex(({ span }) => span === current);
  const { ref, onScroll, first, end } = useWindow(rows.length, chosen);
  const from = Math.max(0, first - SPARE_ROWS);
  const drawn = rows.slice(from, end + SPARE_ROWS);
  const previews = usePreviews(snippets ? [] : drawn);
  const [zoomed, setZoomed] = useState(session.stepCount > ZOOM_FROM);
  const inView = rows.slice(first, Math.max(end, first + 1));
  const [startMs, endMs] = zoomed ? extent(inView) : [0, session.durationMs];
  const share = (millis: number) => `${(100 * millis) / Math.max(1, endMs - startMs)}%`;
  const isFork = session.parent !== null;

  const marksOf = (row: StepRow) => (
    <>
      {row.site && <Span class="muted">{`@${row.site}`}</Span>}
      {turnCount > 1 && row.turn && <Badge tone="info">turn {row.turn}</Badge>}
      {row.changedFiles && <Badge tone="accent">{counted(row.changedFiles, "file")}</Badge>}
      {row.unservable && <Badge tone="warn">cannot be replayed</Badge>}
      {(isFork || row.provenance !== "live") && <ProvenanceBadge provenance={row.provenance} />}
    </>
  );

  const buttons = drawn.map((row, index) => (
    <button
      key={row.span}
      type="button"
      class={`row ${"provenance" in row ? row.provenance : "group"} ${row.failed ? "failed" : ""}`}
      style={{ top: `${(from + index) * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` }}
      data-step={row.id}
      data-kind={row.kind}
      aria-current={row.span === current}
      tabIndex={row.span === current ? 0 : -1}
      onClick={() => choose(row)}
    >
      <span class="label">
        <span class="number">{row.id}</span>
        {!isFiltered && <TreeLines rows={rows} index={from + index} />}
        <KindIcon kind={row.kind} />
        <span class="words">
          <span class="title">
            <Text as="b">{row.name}</Text>
            {"provenance" in row ? marksOf(row) : <span class="muted">{row.kind}</span>}
            {row.unverified && <Badge tone="warn">unverified</Badge>}
          </span>
          <Span class="preview">{snippets?.get(row.span) ?? previews.get(row.span) ?? ""}</Span>
        </span>
      </span>
      <span class="lane">
        <span class="measures">
          <span>{"provenance" in row && tokens(row)}</span>
          <span>{duration(row.durationMs)}</span>
        </span>
        <span class="track">
          <i style={{ left: `min(${share(row.offsetMs - startMs)}, 100% - 3px)`, width: share(row.durationMs) }} />
        </span>
      </span>
    </button>
  ));

  return (
    <>
      <div class="axis">
        <label title="Fit the time axis to the steps in view">
          <input type="checkbox" checked={zoomed} onChange={() => setZoomed(!zoomed)} /> Zoom to rows in view
        </label>
        <span class="ticks">
          <span>{duration(startMs)}</span>
          <span>{duration(endMs)}</span>
        </span>
      </div>
      <div class="waterfall" ref={ref} onScroll={onScroll}>
        <div style={{ height: `${rows.length * ROW_HEIGHT}px` }}>{buttons}</div>
      </div>
    </>
  );
}

function extent(rows: Row[]): [startMs: number, endMs: number] {
  return [
    Math.min(...rows.map(({ offsetMs }) => offsetMs)),
    Math.max(...rows.map(({ offsetMs, durationMs }) => offsetMs + durationMs)),
  ];
}

/** A step's text can change while it is being recorded, so those in view are asked for again with each version. */
function usePreviews(rows: Row[]): Map<string, string> {
  const { session, version } = useContext(Viewed).view;
  const known = useRef(new Map<string, string>()).current;
  const fresh = useMemo(() => new Set<string>(), [version]);
  const spans = rows.flatMap(({ span }) => (fresh.has(span) ? [] : span));
  const load = async () => {
    if (spans.length === 0) return;
    for (const [span, preview] of Object.entries(await ask("previews", { session: session.id, spans }))) {
      known.set(span, preview);
      fresh.add(span);
    }
  };
  useLoad(load, [spans, version], { delayMs: known.size > 0 ? 50 : 0 });
  return known;
}

/** Which rows of the scrolling list are in view. The row at `keepInView` is scrolled to when it changes. */
function useWindow(count: number, keepInView: number) {
  const ref = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [height, setHeight] = useState(0);
  const measure = () => {
    setTop(Math.floor((ref.current?.scrollTop ?? 0) / ROW_HEIGHT));
    setHeight(Math.ceil((ref.current?.clientHeight ?? 0) / ROW_HEIGHT) + 1);
  };

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const list = ref.current;
    if (list && keepInView >= 0) {
      const rowTop = keepInView * ROW_HEIGHT;
      const isFar = Math.abs(rowTop - list.scrollTop) > list.clientHeight + ROW_HEIGHT;
      const nearest = Math.min(rowTop, Math.max(list.scrollTop, rowTop + ROW_HEIGHT - list.clientHeight));
      list.scrollTop = isFar ? rowTop - list.clientHeight / 2 : nearest;
    }
    measure();
  }, [keepInView]);

  // The focus follows the choice, or Tab would go on from a row that has been left.
  useLayoutEffect(() => {
    const row = ref.current?.querySelector<HTMLElement>('[aria-current="true"]');
    if (document.activeElement?.matches(".row")) row?.focus({ preventScroll: true });
  }, [keepInView]);

  return { ref, onScroll: measure, first: Math.min(top, count - 1), end: Math.min(top + height, count) };
}
