import type { Budget, Slot } from "../budget.js";
import type { Base, Candidate } from "./candidate.js";
import { seededRandom } from "./random.js";
import type { SearchNode, SearchStop } from "./search-file.js";
import type { Strategy, StrategySettings } from "./strategy.js";
import type { Tree } from "./tree.js";

export interface Outcome {
  result: Partial<SearchNode> & Pick<SearchNode, "status">;
  /** Given if the child can be forked in turn. */
  steps?: Base["steps"];
  /** Why the fork could not start. */
  error?: unknown;
}

export interface RolloutPlan extends Omit<StrategySettings, "maxRollouts"> {
  tree: Tree;
  strategy: Strategy;
  budget: Budget;
  seed: number;
  stopScore?: number;
  signal?: AbortSignal;
  /** Chosen and saved before the fork, so that its session can be found if this process is killed. */
  sessionIdOf(nodeId: number): string;
  /** Throws only to end the search. */
  rollout(candidate: Candidate, node: SearchNode): Promise<Outcome>;
  /** Awaited before a rollout starts, and again when it has ended. */
  onChange?(node: SearchNode): Promise<void>;
}

/** Runs rollouts until something stops the search. Whatever does, those under way are waited for and kept. */
export async function runRollouts(plan: RolloutPlan): Promise<SearchStop> {
  const { tree, strategy, budget, seed, stopScore = Number.POSITIVE_INFINITY, signal, beamWidth, exploration } = plan;
  const settings = { maxRollouts: budget.limits.maxRollouts, beamWidth, exploration };
  const running = new Set<Promise<void>>();
  const errors: unknown[] = [];
  const halted = (): SearchStop | undefined => {
    if (errors.length > 0) return "error";
    if (signal?.aborted) return "interrupted";
    return tree.highest >= stopScore ? "stop-score" : budget.stop;
  };

  const run = async (candidate: Candidate, node: SearchNode, slot: Slot) => {
    try {
      await plan.onChange?.(node);
      const { result, steps } = await plan.rollout(candidate, node);
      tree.end(candidate, Object.assign(node, result), steps);
    } catch (error) {
      errors.push(error);
      tree.end(candidate, Object.assign(node, { status: "interrupted", sessionId: null }), undefined);
    }
    if (isCounted(node)) slot.settle(node);
    else slot.cancel();
    await plan.onChange?.(node).catch((error) => errors.push(error));
  };

  while (!halted()) {
    const slot = await budget.take();
    if (!slot) break;
    // One that ends while the strategy is choosing may open new candidates.
    const underWay = [...running];
    const choosing = halted() ? undefined : strategy(tree, seededRandom(seed, tree.nodes.length), settings);
    const candidate = await choosing?.catch((error) => void errors.push(error));
    const placement = halted() ? undefined : candidate?.placement();
    if (candidate && placement) {
      const node = { ...tree.newNode(candidate, placement), sessionId: plan.sessionIdOf(tree.nodes.length) };
      tree.begin(candidate, node);
      const rollout: Promise<void> = run(candidate, node, slot).finally(() => running.delete(rollout));
      running.add(rollout);
    } else {
      slot.cancel();
      if (underWay.length === 0) break;
      await Promise.race(underWay);
    }
  }
  await Promise.all(running);
  if (errors.length > 0) throw errors[0];
  return halted() ?? "exhausted";
}

/** A rollout that was interrupted before it reached its step cost nothing. */
export function isCounted({ status, sessionId }: SearchNode): boolean {
  return status !== "interrupted" || sessionId !== null;
}
