import { isLostMarker } from "../../exporters/lost-spans.js";
import { nanosToMillis, type StoredSpan } from "../../exporters/span.js";
import { groupBy } from "../base/groups.js";
import { readFacts } from "./facts.js";
import type { Track } from "./tracks.js";

export interface Turn {
  /** Counted from 1. */
  number: number;
  track: Track;
}

type Spans = { tracks: Track[]; spans: StoredSpan[] };

/** `missing` has the numbers of the turns that are known to have been made, and are not there. */
export function numberTurns({ tracks, spans }: Spans): { turns: Turn[]; missing: [first: number, last: number][] } {
  const dropped = spans
    .filter(isLostMarker)
    .map((span) => ({ facts: readFacts(span.attributes), startMs: nanosToMillis(span.start) }));
  const begun: (Track | (typeof dropped)[number])[] = [
    ...tracks.filter(({ facts }) => facts.input !== undefined),
    ...dropped.filter(({ facts }) => facts.sequence),
  ].sort((a, b) => a.startMs - b.startMs);
  // Clocks may be too coarse to order two turns, so each takes the next number of its sequence that is there.
  const sequences = groupBy(begun, ({ facts }) => facts.sequence?.id);
  for (const [id, members] of sequences)
    if (id !== undefined) members.sort((a, b) => (a.facts.sequence?.number ?? 0) - (b.facts.sequence?.number ?? 0));

  const numbered: ReturnType<typeof numberTurns> = { turns: [], missing: [] };
  const reached = new Map<string | undefined, number>();
  let count = 0;
  for (const { facts } of begun) {
    const turn = sequences.get(facts.sequence?.id)?.shift() as (typeof begun)[number];
    const { id, number = 0 } = turn.facts.sequence ?? {};
    const first = count + 1;
    count += Math.max(1, number - (reached.get(id) ?? 0));
    reached.set(id, number);
    const last = "steps" in turn ? count - 1 : count;
    if (last >= first) numbered.missing.push([first, last]);
    if ("steps" in turn) numbered.turns.push({ number: turn.facts.turn ?? count, track: turn });
  }
  return numbered;
}
