/** Builds the one track that holds every call made outside any run: our own, and those read from third-party spans. */
import { Attr } from "../../../exporters/attributes.js";
import { type StoredSpan, stringAttribute } from "../../../exporters/span.js";
import { reporterOf } from "../../conventions/call-ids.js";
import { mergeFacts } from "../facts.js";
import type { Step } from "../step.js";
import { KINDS } from "../step-kinds.js";
import type { Track } from "../tracks.js";
import { type ComparableSpan, comparableReport, comparableStep } from "./comparable-span.js";
import { mergeReports } from "./merge-reports.js";
import { possibleDuplicates } from "./possible-duplicates.js";
import { rebuiltStep } from "./rebuilt-step.js";
import { reviewAnswers } from "./repair.js";
import { type Ancestry, ancestryOf, groupByCall } from "./same-call.js";
import { readSpanReports, type SpanReport } from "./span-report.js";

const TRACK_ID = "loose";

/** Every span that reports a call, for each rebuilt step and for each of our own steps that others reported too. */
type SpansByStep = Map<Step, ComparableSpan[]>;

/** A session's tracks, earliest first. Outside a run we write a track for each trace, and here they become one. */
export function mergeCallsOutsideRuns(own: readonly Track[], spans: readonly StoredSpan[]): Track[] {
  const outside = own.filter(({ outsideRun }) => outsideRun);
  const tracks = own.filter(({ outsideRun }) => !outsideRun);
  const ancestry = ancestryOf(spans);
  const thirdParty = spans.filter((span) => stringAttribute(span, Attr.kind) === undefined);
  const spansByStep = rebuildSteps(thirdParty, [...outside, ...tracks], ancestry);
  for (const [step, reporting] of spansByStep) step.spans = reporting.map(({ span }) => span);
  const steps = [...outside.flatMap((track) => track.steps), ...[...spansByStep.keys()].filter((step) => step.rebuilt)];
  if (steps.length > 0 || outside.length > 0) {
    for (const [duplicate, original] of possibleDuplicates(spansByStep, ancestry)) {
      duplicate.problem = mayBeDuplicate(original);
      if (duplicate.rebuilt) duplicate.rebuilt.mayBeDuplicate = true;
    }
    putInOrder(steps, enclosingTools(steps, ancestry));
    tracks.push({
      id: TRACK_ID,
      outsideRun: true,
      startMs: steps[0]?.startMs ?? outside[0]?.startMs ?? 0,
      facts: outside.map((track) => track.facts).reduce(mergeFacts, {}),
      steps,
      spans: steps.toSorted((a, b) => a.startMs + a.durationMs - b.startMs - b.durationMs).map(({ span }) => span),
      ended: true,
      lostSpans: outside.reduce((sum, track) => sum + track.lostSpans, 0),
    });
  }
  return tracks.sort((a, b) => a.startMs - b.startMs || a.id.localeCompare(b.id));
}

function mayBeDuplicate({ span }: Step): string {
  return (
    `it may be the same call as the one that ${reporterOf(span)} reported at that time, but their spans share no id, ` +
    "so both are counted and only that one is replayed; turn one of the two instrumentations off"
  );
}

/** Makes one step for each call in third-party spans, unless one of our own steps already is that call. */
function rebuildSteps(thirdParty: readonly StoredSpan[], own: readonly Track[], ancestry: Ancestry): SpansByStep {
  const spansByStep: SpansByStep = new Map();
  const reports = readSpanReports(thirdParty);
  if (reports.length === 0) return spansByStep;

  const ours = own.flatMap(({ steps }) => steps).filter(({ kind }) => KINDS[kind].instrumented);
  const calls = new Map<SpanReport, ComparableSpan[]>();
  for (const group of groupByCall([...reports.map(comparableReport), ...ours.map(comparableStep)], ancestry)) {
    const exact = group.find((comparable) => comparable.exact)?.exact;
    if (exact) spansByStep.set(exact, group);
    else calls.set(mergeReports(group.flatMap(({ report }) => report ?? [])), group);
  }
  const reviews = reviewAnswers([...calls.keys()].sort((a, b) => a.startMs - b.startMs || a.endMs - b.endMs));
  for (const [call, spans] of calls) spansByStep.set(rebuiltStep(call, reviews.get(call)), spans);
  return spansByStep;
}

/** Sorts the steps in place, and gives each its `track`, `seq` and `within`. */
function putInOrder(steps: Step[], enclosing: ReadonlyMap<Step, Step>): void {
  const depths = new Map<Step, number>();
  for (const step of steps) {
    const around = new Set([step]);
    // Iterating a set visits what is added meanwhile, and ends even if spans are each other's parents.
    for (const inner of around) around.add(enclosing.get(inner) ?? inner);
    depths.set(step, around.size);
    // Two SDKs' clocks differ by a little, which must not put a call before the tool that made it.
    step.startMs = Math.max(...[...around].map(({ startMs }) => startMs));
  }
  const outermostFirst = (a: Step, b: Step) => (depths.get(a) ?? 0) - (depths.get(b) ?? 0);
  const shortestFirst = (a: Step, b: Step) => (enclosing.has(a) ? 0 : a.durationMs - b.durationMs);
  steps.sort((a, b) => a.startMs - b.startMs || outermostFirst(a, b) || shortestFirst(a, b));
  for (const [seq, step] of steps.entries()) Object.assign(step, { track: TRACK_ID, seq });
  for (const step of steps) {
    const within = enclosing.get(step)?.seq;
    step.within = within !== undefined && within < step.seq ? within : undefined;
  }
}

function enclosingTools(steps: readonly Step[], ancestry: Ancestry): Map<Step, Step> {
  const spansOf = (step: Step) => step.spans ?? [step.span];
  const tools = steps.filter(({ kind }) => kind === "tool");
  const toolOfSpan = new Map(tools.flatMap((tool) => spansOf(tool).map((span) => [span, tool] as const)));
  const ownTools = new Map(tools.map((tool) => [`${tool.track}-${tool.seq}`, tool]));
  const enclosing = new Map<Step, Step>();
  for (const step of steps) {
    const above = spansOf(step).flatMap((span) => ancestry(span).map((ancestor) => toolOfSpan.get(ancestor)));
    const tool = above.find((found) => found && found !== step) ?? ownTools.get(`${step.track}-${step.within}`);
    if (tool) enclosing.set(step, tool);
  }
  return enclosing;
}
