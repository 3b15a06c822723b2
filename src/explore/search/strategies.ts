import { RewindError } from "../../base/errors.js";
import { beam } from "./strategies/beam.js";
import { monteCarlo } from "./strategies/monte-carlo.js";
import { mcts, puct, ucb } from "./strategies/tree-search.js";
import type { Strategy } from "./tree.js";

export const STRATEGIES = { beam, "monte-carlo": monteCarlo, ucb, mcts, puct, "alpha-zero": puct };
export type StrategyName = keyof typeof STRATEGIES;
export const DEFAULT_STRATEGY: StrategyName = "ucb";

export function strategyNamed(name: string): Strategy {
  if (Object.hasOwn(STRATEGIES, name)) return STRATEGIES[name as StrategyName];
  throw new RewindError("BAD_INPUT", `There is no strategy "${name}".`, {
    next: `Use one of: ${Object.keys(STRATEGIES).join(", ")}.`,
  });
}
