import type { Step } from "../session/step.js";
import type { Track } from "../session/tracks.js";
import { hasTrait } from "../session/traits.js";

/**
 * The steps that a replay of `track` may be asked for. Calls made inside a tool are served with it; but a tool that
 * only a third party saw may be one that replay does not capture, and then it runs and makes its calls again.
 */
export function servableSteps(track: Track, entered?: ReadonlySet<number>): Step[] {
  if (track.facts.insideTool) return [];
  const hasAnswer = ({ rebuilt }: Step) => !rebuilt?.tool || rebuilt.tool.hasResult || rebuilt.tool.error !== undefined;
  if (track.outsideRun) return track.steps.filter((step) => hasAnswer(step) && !step.rebuilt?.mayBeDuplicate);
  return track.steps.filter((step) => step.within === undefined || entered?.has(step.within));
}

/** A turn shares its process with others, so whether it is the one that sets things up is chance. */
export function isOptional(track: Track | undefined, call: Pick<Step, "traits">): boolean {
  return track !== undefined && !track.facts.process && hasTrait(call, "setup");
}

/** The statements of a checkpointer or a memory, if the agent made none of them: it now keeps its state elsewhere. */
export function replacedMemory(track: Track, served: ReadonlySet<number>): Step[] {
  const memory = servableSteps(track).filter((step) => hasTrait(step, "memory"));
  return memory.some(({ step }) => served.has(step)) ? [] : memory;
}

/** The steps that a replay should have used and did not. `served` holds step numbers. */
export function unusedSteps(track: Track, served: ReadonlySet<number>): Step[] {
  const servedWithTool = insideAny(track, served);
  const replaced = new Set(replacedMemory(track, served));
  const isExcused = (step: Step) => step.rebuilt?.tool || isOptional(track, step) || replaced.has(step);
  return servableSteps(track).filter((step) => !served.has(step.step) && !isExcused(step) && !servedWithTool(step));
}

/** Tests whether a step lies, at any depth, inside one of the tools with these step numbers. */
export function insideAny(track: Track, tools: ReadonlySet<number>): (step: Step) => boolean {
  const enclosing = new Set<number | undefined>();
  // A tool begins before the calls inside it.
  for (const { step, seq, within } of track.steps) if (tools.has(step) || enclosing.has(within)) enclosing.add(seq);
  return ({ within }) => enclosing.has(within);
}
