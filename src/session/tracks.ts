import { Attr } from "../../exporters/attributes.js";
import { nanosToMillis, numberAttribute, type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { groupBy } from "../base/groups.js";
import type { WireApi } from "../providers/wire-api.js";
import { readExactStep, wasCut } from "./exact-step.js";
import { type Facts, mergeFacts, readFacts } from "./facts.js";
import type { Step } from "./step.js";

/** What one process or one run recorded. Each is replayed on its own, in its own order. */
export interface Track {
  id: string;
  startMs: number;
  facts: Facts;
  /** In the order they began. */
  steps: Step[];
  /** In the order they ended. */
  spans: StoredSpan[];
  /** False when it was killed, or is still running. */
  ended: boolean;
  /** How many of its spans are missing, or are markers that were cut. */
  lostSpans: number;
  /** Set when its calls were made outside any run. Such a track has no journal, and belongs to no process. */
  outsideRun?: boolean;
}

/** Groups our own spans by track, and leaves out everyone else's. */
export function readTracks(spans: StoredSpan[], apis: readonly WireApi[]): Track[] {
  const ours = spans.filter((span) => stringAttribute(span, Attr.kind) !== undefined);
  const groups = groupBy(ours, (span) => stringAttribute(span, Attr.track) ?? span.spanId);
  return [...groups].map(([id, group]) => readTrack(id, group, apis));
}

function readTrack(id: string, spans: StoredSpan[], apis: readonly WireApi[]): Track {
  const indexOf = (span: StoredSpan) => numberAttribute(span, Attr.index) ?? 0;
  spans.sort((a, b) => indexOf(a) - indexOf(b));

  // A call whose body is still unread is written early, in case of a crash, and again when it ends: the last one wins.
  const steps = new Map<number, Step>();
  let cutMarkers = 0;
  for (const span of spans) {
    const step = readExactStep(span, apis);
    if (step) steps.set(step.seq, step);
    else if (wasCut(span)) cutMarkers++;
  }

  const expected = indexOf(spans.at(-1) as StoredSpan) + 1;
  const facts = spans.flatMap(({ attributes }) => (Attr.facts in attributes ? readFacts(attributes) : []));
  return {
    id,
    startMs: spans.reduce((earliest, span) => Math.min(earliest, nanosToMillis(span.start)), Infinity),
    facts: facts.reduce(mergeFacts, {}),
    steps: [...steps.values()].sort((a, b) => a.seq - b.seq),
    spans,
    ended: spans.some((span) => span.attributes[Attr.kind] === "end"),
    lostSpans: Math.max(0, expected - new Set(spans.map(indexOf)).size) + cutMarkers,
    outsideRun: spans.some((span) => span.attributes[Attr.outsideRun] !== undefined) || undefined,
  };
}
