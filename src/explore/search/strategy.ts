import type { Candidate } from "./candidate.js";
import type { Random } from "./random.js";
import type { Tree } from "./tree.js";

export interface StrategySettings {
  maxRollouts: number;
  /** How many candidates `beam` builds on. Default: 3. */
  beamWidth?: number;
  /** How much the tree searches favour what they have tried little, as a multiple of their default. */
  exploration?: number;
}

/** Picks the open candidate for the next rollout. With nothing, the search waits for running ones, or ends. */
export type Strategy = (tree: Tree, random: Random, settings: StrategySettings) => Promise<Candidate | undefined>;
