import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { counted, duration } from "../../../base/quantities.js";
import type { RowId } from "../../../inspect/row-id.js";
import type { Row } from "../../../inspect/session-view.js";
import { Badge, KindIcon, ProvenanceBadge } from "../parts/badges.js";
import { tokens } from "../parts/figures.js";
import { TreeLines } from "../parts/table.js";
import { Span, Text } from "../parts/text.js";
import type { SessionSource, VersionedView } from "../source.js";
import { useLoad } from "../use-load.js";

const ROW_HEIGHT = 46;
const SPARE_ROWS = 6;
/** Past this many steps, a bar on the scale of the whole run is too thin to read. */
const ZOOM_FROM = 100;

interface Props {
  source: SessionSource;
  view: VersionedView;
  rows: Row[];
  /** Set when the rows are only some of the run, and so are no tree. */
  isFiltered: boolean;
  /** Set during a search, and shown in place of the previews. */
  snippets: Map<RowId, string> | null | undefined;
  current: RowId | undefined;
  choose(id: RowId): void;
}

/** Only the rows in view are drawn, and only their previews are asked for. */
export function Waterfall({ source, view, rows, isFiltered, snippets, current, choose }: Props) {
  const chosen = rows.findIndex((row) => row.id === current);
  const { ref, onScroll, first, end } = useWindow(rows.length, chosen);
  const from = Math.max(0, first - SPARE_ROWS);
  const drawn = rows.slice(from, end + SPARE_ROWS);
  const previews = usePreviews(source, snippets ? [] : drawn);
  const [zoomed, setZoomed] = useState(view.diagnosis.stepCount > ZOOM_FROM);
  const inView = rows.slice(first, Math.max(end, first + 1));
  const [startMs, endMs] = zoomed ? extent(inView) : [0, view.diagnosis.durationMs];
  const share = (millis: number) => `${(100 * millis) / Math.max(1, endMs - startMs)}%`;
  const turns = useMemo(() => new Map(view.turns.map(({ firstStep, number }) => [firstStep, number])), [view]);
  const isFork = view.diagnosis.parent !== null;

  const marksOf = (row: Extract<Row, { step: number }>) => (
    <>
      {row.site && <Span class="muted">{`@${row.site}`}</Span>}
      {view.turns.length > 1 && turns.has(row.step) && <Badge tone="info">turn {turns.get(row.step)}</Badge>}
      {row.changedFiles > 0 && <Badge tone="accent">{counted(row.changedFiles, "file")}</Badge>}
      {row.unservable && <Badge tone="warn">cannot be replayed</Badge>}
      {(isFork || row.provenance !== "live") && <ProvenanceBadge provenance={row.provenance} />}
    </>
  );

  const buttons = drawn.map((row, index) => (
    <button
      key={row.id}
      type="button"
      class={`row ${"step" in row ? row.provenance : "group"} ${row.failed ? "failed" : ""}`}
      style={{ top: `${(from + index) * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` }}
      data-step={row.id}
      data-kind={row.kind}
      aria-current={row.id === current}
      onClick={() => choose(row.id)}
    >
      <span class="label">
        <span class="number">{row.id}</span>
        {!isFiltered && <TreeLines rows={rows} index={from + index} />}
        <KindIcon kind={row.kind} />
        <span class="words">
          <span class="title">
            <Text as="b">{row.name}</Text>
            {"step" in row ? marksOf(row) : <span class="muted">{row.kind}</span>}
          </span>
          <Span class="preview">{snippets?.get(row.id) ?? previews.get(row.spanId) ?? ""}</Span>
        </span>
      </span>
      <span class="lane">
        <span class="measures">
          <span>{"step" in row && tokens(row)}</span>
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

function usePreviews(source: SessionSource, rows: Row[]): Map<string, string> {
  const known = useRef(new Map<string, string>()).current;
  const missing = rows.filter(({ spanId }) => !known.has(spanId));
  const load = async () => {
    if (missing.length === 0) return;
    const previews = await source.previews(missing.map(({ id }) => id));
    for (const [spanId, preview] of Object.entries(previews)) known.set(spanId, preview);
  };
  const asked = missing.map(({ id, spanId }) => [id, spanId]);
  useLoad(load, asked, { delayMs: 50 });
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

  return { ref, onScroll: measure, first: Math.min(top, count - 1), end: Math.min(top + height, count) };
}
