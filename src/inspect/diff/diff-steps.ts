import type { Step } from "../../session/step.js";
import { type Change, changeOf, differingFields } from "./changes.js";
import { type Delta, deltaOf } from "./delta.js";
import { outlineStep, type StepOutline } from "./step-outline.js";

export interface StepDiff {
  same: boolean;
  a: StepOutline;
  b: StepOutline;
  changes: Change[];
  delta: Delta;
}

/** Every difference in what two steps asked and got. They may come from different sessions, or different APIs. */
export async function diffSteps(stepA: Step, stepB: Step): Promise<StepDiff> {
  const changes = differingFields(stepA, stepB).map(changeOf);
  const [a, b] = [await outlineStep(stepA), await outlineStep(stepB)];
  return { same: changes.length === 0, a, b, changes, delta: deltaOf(a, b) };
}
