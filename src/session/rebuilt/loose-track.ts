import type { StoredSpan } from "../../../exporters/span.js";
import { mergeFacts } from "../facts.js";
import type { Step } from "../step.js";
import type { Track } from "../tracks.js";
import { type Ancestry, ancestryOf } from "./ancestry.js";
import { type Reporters, rebuildSteps } from "./rebuild.js";

const LOOSE_TRACK = "loose";

export interface LooseSources {
  all: readonly StoredSpan[];
  thirdParty: readonly StoredSpan[];
  /** Our own calls outside any run, a track for each trace. */
  looseTracks: readonly Track[];
  runTracks: readonly Track[];
}

/** The one track of all the calls that belong to no run. Nothing when there are none. */
export function readLooseTrack({ all, thirdParty, looseTracks, runTracks }: LooseSources): Track | undefined {
  const ancestry = ancestryOf(all);
  const exact = [...looseTracks, ...runTracks].flatMap((track) => track.steps);
  const reporters = rebuildSteps(thirdParty, exact, ancestry);
  const steps = [
    ...looseTracks.flatMap((track) => track.steps),
    ...[...reporters.keys()].filter((step) => step.rebuilt),
  ];
  if (steps.length === 0 && looseTracks.length === 0) return undefined;

  const enclosing = enclosingTools(steps, reporters, ancestry);
  const depths = new Map(steps.map((step) => [step, [...ancestry(step.span)].length]));
  const outermostFirst = (a: Step, b: Step) => (depths.get(a) ?? 0) - (depths.get(b) ?? 0);
  // Two SDKs' clocks differ by a little, which must not put a call before the tool that made it.
  for (const step of steps.toSorted(outermostFirst)) {
    step.startMs = Math.max(step.startMs, enclosing.get(step)?.startMs ?? 0);
  }
  const isInside = (step: Step) => Number(enclosing.has(step));
  const amongInner = (a: Step, b: Step) => (enclosing.has(a) ? outermostFirst(a, b) : a.durationMs - b.durationMs);
  steps.sort((a, b) => a.startMs - b.startMs || isInside(a) - isInside(b) || amongInner(a, b));
  for (const [seq, step] of steps.entries()) Object.assign(step, { track: LOOSE_TRACK, seq });
  for (const step of steps) {
    const within = enclosing.get(step)?.seq;
    step.within = within !== undefined && within < step.seq ? within : undefined;
  }

  return {
    id: LOOSE_TRACK,
    loose: true,
    startMs: steps[0]?.startMs ?? looseTracks[0]?.startMs ?? 0,
    facts: looseTracks.map((track) => track.facts).reduce(mergeFacts, {}),
    steps,
    spans: steps.toSorted((a, b) => a.startMs + a.durationMs - b.startMs - b.durationMs).map(({ span }) => span),
    ended: true,
    lostSpans: looseTracks.reduce((sum, track) => sum + track.lostSpans, 0),
  };
}

function enclosingTools(steps: readonly Step[], reporters: Reporters, ancestry: Ancestry): Map<Step, Step> {
  const spansOf = (step: Step) => reporters.get(step) ?? [step.span];
  const tools = steps.filter(({ kind }) => kind === "tool");
  const toolOfSpan = new Map(tools.flatMap((tool) => spansOf(tool).map((span) => [span, tool] as const)));
  const ownTools = new Map(tools.map((tool) => [`${tool.track}-${tool.seq}`, tool]));
  const enclosing = new Map<Step, Step>();
  for (const step of steps) {
    const above = spansOf(step).flatMap((span) => [...ancestry(span)].map((ancestor) => toolOfSpan.get(ancestor)));
    const tool = above.find((found) => found && found !== step) ?? ownTools.get(`${step.track}-${step.within}`);
    if (tool) enclosing.set(step, tool);
  }
  return enclosing;
}
