import type { Budget, Cost, Share } from "../budget.js";
import { seededRandom } from "./random.js";
import type { SearchNode, SearchStop } from "./search-file.js";
import type { Candidate, ForkableSession, Placement, Strategy, StrategySettings, Tree } from "./tree.js";

export interface RolloutResult {
  result: Partial<SearchNode> & Pick<SearchNode, "status">;
  /** Given if the child can be forked in turn. */
  steps?: ForkableSession["steps"];
  /** Why the fork could not start. */
  error?: unknown;
}

interface RolloutPlan extends Omit<StrategySettings, "maxRollouts"> {
  tree: Tree;
  strategy: Strategy;
  budget: Budget;
  seed: number;
  stopScore?: number;
  signal?: AbortSignal;
  /** Chosen and saved before the fork, so that its session can be found if this process is killed. */
  sessionIdOf(nodeId: number): string;
  /** Throws only to end the search. */
  rollout(candidate: Candidate, node: SearchNode, share: Share): Promise<RolloutResult>;
  expectedCost?(candidate: Candidate, placement: Placement): Promise<Cost>;
  /** Awaited before a rollout starts, and again when it has ended. */
  onChange?(node: SearchNode): Promise<void>;
}

/** Runs rollouts until something stops the search, and waits for those in progress. Throws if none could start. */
export async function runRollouts(plan: RolloutPlan): Promise<SearchStop> {
  const { tree, strategy, budget, seed, stopScore = Number.POSITIVE_INFINITY, signal, beamWidth, exploration } = plan;
  const settings = { maxRollouts: budget.limits.maxRollouts, beamWidth, exploration };
  const stopReason = (): SearchStop | undefined => {
    if (signal?.aborted) return "interrupted";
    return tree.highest >= stopScore ? "stop-score" : budget.stop;
  };

  const startErrors: unknown[] = [];
  const run = async (candidate: Candidate, placement: Placement, share: Share) => {
    const node = { ...tree.newNode(candidate, placement), sessionId: plan.sessionIdOf(tree.nodes.length) };
    tree.begin(candidate, node);
    try {
      await plan.onChange?.(node);
      const { result, steps, error } = await plan.rollout(candidate, node, share);
      if (error !== undefined) startErrors.push(error);
      tree.end(candidate, Object.assign(node, result), steps);
    } catch (error) {
      tree.end(candidate, Object.assign(node, { status: "interrupted", sessionId: null }), undefined);
      throw error;
    }
    if (isCounted(node)) budget.count(node);
    await plan.onChange?.(node);
  };

  await budget.run(async () => {
    if (stopReason()) return undefined;
    const candidate = await strategy(tree, seededRandom(seed, tree.nodes.length), settings);
    const placement = stopReason() ? undefined : candidate?.placement();
    if (!candidate || !placement) return undefined;
    const expected = await plan.expectedCost?.(candidate, placement);
    return Object.assign((share: Share) => run(candidate, placement, share), { expected });
  });
  if (startErrors.length > 0 && tree.nodes.every(({ sessionId }) => sessionId === null)) throw startErrors[0];
  return stopReason() ?? "exhausted";
}

/** A rollout that was interrupted before it reached its step cost nothing. */
export function isCounted({ status, sessionId }: SearchNode): boolean {
  return status !== "interrupted" || sessionId !== null;
}
