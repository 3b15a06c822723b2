import { type Budget, type Cost, FREE } from "../budget.js";
import type { BlameRollout, BlameStop } from "./blame-file.js";
import type { Evidence } from "./evidence.js";

export const DEFAULT_BLAME_ROLLOUTS = 80;

interface Bisection {
  evidence: Evidence;
  budget: Budget;
  /** One fork from the step, judged. If it throws, the bisection ends with that error. */
  rollOut(step: number): Promise<BlameRollout & { cost?: Cost }>;
  onRollout?(rollout: BlameRollout): void | Promise<void>;
  signal?: AbortSignal;
}

/** Rolls out from the most informative step until the evidence or the budget says to stop. Leaves no rollout running. */
export async function bisect({ evidence, budget, rollOut, onRollout, signal }: Bisection): Promise<BlameStop> {
  const job = async () => {
    const { cost = FREE, ...rollout } = await rollOut(evidence.nextStep());
    evidence.add(rollout);
    budget.count(cost);
    await onRollout?.(rollout);
  };
  // The question is asked again as each running rollout ends, since its outcome may unsettle the evidence.
  await budget.run(async () => (signal?.aborted || evidence.stop ? undefined : job));
  return signal?.aborted ? "interrupted" : (evidence.stop ?? budget.stop ?? "max-rollouts");
}
