import type { Step } from "../session/step.js";
import type { Track } from "../session/tracks.js";

/**
 * The steps that a replay of `track` may be asked for. Calls made inside a tool are served with it; but a tool that
 * only a third party saw may be one that replay does not capture, and then it runs and makes its calls again.
 */
export function servableSteps(track: Track, entered?: ReadonlySet<number>): Step[] {
  if (track.facts.insideTool) return [];
  const hasAnswer = ({ rebuilt }: Step) => !rebuilt?.tool || rebuilt.tool.hasResult || rebuilt.tool.error !== undefined;
  if (track.outsideRun) return track.steps.filter(hasAnswer);
  return track.steps.filter((step) => step.within === undefined || entered?.has(step.within));
}

/** The steps that a replay should have used and did not. `served` holds step numbers. */
export function unusedSteps(track: Track, served: ReadonlySet<number>): Step[] {
  const servedWithTool = insideAny(track, served);
  return servableSteps(track).filter((step) => !served.has(step.step) && !step.rebuilt?.tool && !servedWithTool(step));
}

/** Tests whether a step lies, at any depth, inside one of the tools with these step numbers. */
export function insideAny(track: Track, tools: ReadonlySet<number>): (step: Step) => boolean {
  const enclosing = new Set<number | undefined>();
  // A tool begins before the calls inside it.
  for (const { step, seq, within } of track.steps) if (tools.has(step) || enclosing.has(within)) enclosing.add(seq);
  return ({ within }) => enclosing.has(within);
}
