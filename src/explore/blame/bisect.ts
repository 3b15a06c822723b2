import type { Budget, Cost, Slot } from "../budget.js";
import type { BlameRollout, BlameStop } from "./blame-file.js";
import type { Evidence } from "./evidence.js";

export const DEFAULT_BLAME_ROLLOUTS = 80;

export interface Bisection {
  evidence: Evidence;
  budget: Budget;
  /** One fork from the step, judged. If it throws, the bisection ends with that error. */
  rollOut(step: number): Promise<BlameRollout & { cost?: Cost }>;
  onRollout?(rollout: BlameRollout): void | Promise<void>;
  signal?: AbortSignal;
}

/** Rolls out from the most telling step until the evidence or the budget says to stop. Leaves no rollout running. */
export async function bisect({ evidence, budget, rollOut, onRollout, signal }: Bisection): Promise<BlameStop> {
  const running = new Set<Promise<void>>();
  const errors: unknown[] = [];

  async function runOne(slot: Slot): Promise<void> {
    let spent: Cost | undefined;
    let ended: BlameRollout | undefined;
    try {
      const { cost, ...rollout } = await rollOut(evidence.nextStep());
      spent = cost;
      ended = rollout;
      evidence.add(rollout);
    } catch (error) {
      errors.push(error);
    }
    // Only now, so that the rollout which takes this one's place is chosen with its outcome known.
    slot.settle(spent);
    if (ended) await onRollout?.(ended);
  }

  const isOver = () => errors.length > 0 || signal?.aborted || evidence.stop !== undefined;
  for (;;) {
    const slot = await budget.take();
    if (slot && !isOver()) {
      const job: Promise<void> = runOne(slot)
        .catch((error) => void errors.push(error))
        .finally(() => running.delete(job));
      running.add(job);
      continue;
    }
    slot?.cancel();
    // Those still running may unsettle what looked settled.
    if (running.size === 0) break;
    await Promise.all(running);
  }
  if (errors.length > 0) throw errors[0];
  return signal?.aborted ? "interrupted" : (evidence.stop ?? budget.stop ?? "max-rollouts");
}
