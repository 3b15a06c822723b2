import type { StoredSpan } from "../../../exporters/span.js";
import type { Step } from "../step.js";
import type { Ancestry } from "./ancestry.js";
import { witnessOfSighting, witnessOfStep } from "./likeness.js";
import { mergeSightings } from "./merge.js";
import { rebuiltStep } from "./rebuilt-step.js";
import { reviewAnswers } from "./repair.js";
import { groupByCall } from "./same-call.js";
import { readSightings, type SpanReport } from "./sighting.js";

const REPORTED_KINDS = ["model", "embedding", "tool", "http"];

/** Every span that reports a call, for each rebuilt step and for each of our own steps that others reported too. */
export type Reporters = Map<Step, StoredSpan[]>;

/** One step for each call in third-party spans, unless one of our `exact` steps already is that call. */
export function rebuildSteps(spans: readonly StoredSpan[], exact: readonly Step[], ancestry: Ancestry): Reporters {
  const reporters: Reporters = new Map();
  const sightings = readSightings(spans);
  if (sightings.length === 0) return reporters;

  const ours = exact.filter(({ kind }) => REPORTED_KINDS.includes(kind)).map(witnessOfStep);
  const calls = new Map<SpanReport, StoredSpan[]>();
  for (const group of groupByCall([...sightings.map(witnessOfSighting), ...ours], ancestry)) {
    const groupSpans = group.map(({ span }) => span);
    const own = group.find((witness) => witness.exact)?.exact;
    if (own) reporters.set(own, groupSpans);
    else calls.set(mergeSightings(group.flatMap(({ sighting }) => sighting ?? [])), groupSpans);
  }
  const reviews = reviewAnswers([...calls.keys()].sort((a, b) => a.startMs - b.startMs || a.endMs - b.endMs));
  for (const [call, callSpans] of calls) reporters.set(rebuiltStep(call, reviews.get(call)), callSpans);
  return reporters;
}
