import { Attr } from "../../exporters/attributes.js";
import { nanosToMillis, numberAttribute, type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { groupBy } from "../base/groups.js";
import type { WireApi } from "../providers/wire-api.js";
import { readExactStep, wasCut } from "./exact-step.js";
import { type Facts, mergeFacts, readFacts } from "./facts.js";
import { readLooseTrack } from "./rebuilt/loose-track.js";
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
  /** Set on the one track that gathers the calls made outside any run. It has no journal, and belongs to no process. */
  loose?: boolean;
}

/** Groups our own spans by track, and puts all the calls that belong to no run on one more. Earliest first. */
export function readTracks(spans: StoredSpan[], apis: readonly WireApi[]): Track[] {
  const isOurs = (span: StoredSpan) => stringAttribute(span, Attr.kind) !== undefined;
  const groups = groupBy(spans.filter(isOurs), (span) => stringAttribute(span, Attr.track) ?? span.spanId);
  const own = [...groups].map(([id, group]) => readTrack(id, group, apis));
  const isLoose = (track: Track) => track.spans.some((span) => span.attributes[Attr.loose] !== undefined);
  const runTracks = own.filter((track) => !isLoose(track));
  const thirdParty = spans.filter((span) => !isOurs(span));
  const loose = readLooseTrack({ all: spans, thirdParty, looseTracks: own.filter(isLoose), runTracks });
  const tracks = loose ? [...runTracks, loose] : runTracks;
  return tracks.sort((a, b) => a.startMs - b.startMs || a.id.localeCompare(b.id));
}

function readTrack(id: string, spans: StoredSpan[], apis: readonly WireApi[]): Track {
  const indexOf = (span: StoredSpan) => numberAttribute(span, Attr.index) ?? 0;
  spans.sort((a, b) => indexOf(a) - indexOf(b));

  // A call whose body lies unread is written early, in case of a crash, and again when it ends: the last one stands.
  const steps = new Map<number, Step>();
  let cutMarkers = 0;
  for (const span of spans) {
    const step = readExactStep(span, apis);
    if (step) steps.set(step.seq, step);
    else if (wasCut(span)) cutMarkers++;
  }

  const expected = indexOf(spans.at(-1) as StoredSpan) + 1;
  return {
    id,
    startMs: spans.reduce((earliest, span) => Math.min(earliest, nanosToMillis(span.start)), Infinity),
    facts: spans.map(readFacts).reduce(mergeFacts),
    steps: [...steps.values()].sort((a, b) => a.seq - b.seq),
    spans,
    ended: spans.some((span) => span.attributes[Attr.kind] === "end"),
    lostSpans: Math.max(0, expected - new Set(spans.map(indexOf)).size) + cutMarkers,
  };
}
