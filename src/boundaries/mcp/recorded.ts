import type { Run } from "../../engine/run.js";
import type { Step } from "../../session/step.js";

/** The steps with this name that a replay has yet to use. */
export function stepsAhead({ player }: Run, name: string): Step[] {
  return player?.unused.filter((step) => step.name === name) ?? [];
}
