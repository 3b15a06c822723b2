import { Attr } from "../../exporters/attributes.js";
import { type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { asObject, asString, parseJson } from "../base/json.js";

/**
 * Something that reached the agent from outside. `source` is a step's `seq` for its head, a chunk or its end; `t` and a
 * number for a timer; or `!` and a name for a signal.
 */
export interface OrderEvent {
  source: string;
  /** Milliseconds since the event before. */
  gapMs: number;
}

export type DrawValue = number | string;

/** What a track records besides steps: the order of events, and the values drawn from clocks and random sources. */
export interface Journal {
  order: OrderEvent[];
  draws: Map<string, DrawValue[]>;
}

/** One batch. Events are `source+gap`, with the source left out when it repeats. A run of equal draws is `[value, n]`. */
export function encodeJournal({ order, draws }: Journal): string {
  const tokens = order.map(
    ({ source, gapMs }, index) => `${source === order[index - 1]?.source ? "" : source}+${gapMs}`,
  );
  const queues = [...draws].map(([key, values]) => [key, packRuns(values)]);
  return JSON.stringify({
    order: tokens.join(" ") || undefined,
    draws: draws.size ? Object.fromEntries(queues) : undefined,
  });
}

/** All the batches on a track's spans, which must be in the order they ended. */
export function readJournal(spans: StoredSpan[]): Journal {
  const journal: Journal = { order: [], draws: new Map() };
  for (const span of spans) {
    const batch = asObject(parseJson(stringAttribute(span, Attr.journal) ?? "{}"));
    for (const token of asString(batch.order)?.split(" ") ?? []) {
      const [source, gap] = token.split("+");
      journal.order.push({ source: source || (journal.order.at(-1)?.source ?? ""), gapMs: Number(gap) || 0 });
    }
    for (const [key, runs] of Object.entries(asObject(batch.draws))) {
      const values = journal.draws.get(key) ?? [];
      journal.draws.set(key, values);
      if (Array.isArray(runs)) unpackRuns(runs, values);
    }
  }
  return journal;
}

/** A batch is written before it holds more than this, so no honest run is longer. */
export const MAX_BATCH = 10_000;

type Run = DrawValue | [value: DrawValue, count: number];

function packRuns(values: DrawValue[]): Run[] {
  const runs: [DrawValue, number][] = [];
  for (const value of values) {
    const last = runs.at(-1);
    if (last?.[0] === value) last[1]++;
    else runs.push([value, 1]);
  }
  return runs.map((run) => (run[1] === 1 ? run[0] : run));
}

function unpackRuns(runs: Run[], values: DrawValue[]): void {
  for (const run of runs) {
    const [value, count] = Array.isArray(run) ? run : [run, 1];
    for (let left = Math.min(count, MAX_BATCH); left > 0; left--) values.push(value);
  }
}
