import { assertOneOf } from "../assertions.js";
import { beam } from "./strategies/beam.js";
import { monteCarlo } from "./strategies/monte-carlo.js";
import { mcts, puct, ucb } from "./strategies/tree-search.js";
import type { Strategy } from "./tree.js";

export const STRATEGIES = { beam, "monte-carlo": monteCarlo, ucb, mcts, puct, "alpha-zero": puct };
export type StrategyName = keyof typeof STRATEGIES;
export const DEFAULT_STRATEGY: StrategyName = "ucb";

export function strategyNamed(name: string): Strategy {
  assertOneOf("strategy", name, Object.keys(STRATEGIES));
  return STRATEGIES[name as StrategyName];
}
