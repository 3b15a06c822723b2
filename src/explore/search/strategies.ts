/** How a search picks the candidate for its next rollout. */

import { assertOneOf } from "../../base/assertions.js";
import { sum } from "../../base/quantities.js";
import { shuffled } from "./random.js";
import type { Candidate, Strategy, Tree } from "./tree.js";

const DEFAULT_BEAM_WIDTH = 3;
const UCB_WEIGHT = 0.6;
const PUCT_WEIGHT = 1.5;

/** A random walk from the root, weighted by priors, which takes an untried action where it can. It ignores scores. */
const monteCarlo: Strategy = (tree, random) => {
  const walk = async (from: Candidate): Promise<Candidate | undefined> => {
    const options = shuffled([from, ...(await tree.childrenOf(from))], random, ({ prior }) => prior);
    for (const option of options.sort((a, b) => Math.sign(a.tries) - Math.sign(b.tries))) {
      const found = option === from ? tree.isOpen(from) && from : await walk(option);
      if (found) return found;
    }
    return undefined;
  };
  return walk(tree.root);
};

/** Takes one depth at a time, with an equal share of the rollouts, and builds only on the best of each. */
const beam: Strategy = async (tree, random, { maxRollouts, beamWidth = DEFAULT_BEAM_WIDTH }) => {
  let level = await tree.childrenOf(tree.root);
  let left = maxRollouts;
  for (let depthsLeft = tree.maxDepth; ; depthsLeft--) {
    const open = shuffled(level, random)
      .filter((candidate) => tree.isOpen(candidate))
      .sort((a, b) => b.prior - a.prior);
    const untried = open.find(({ tries }) => tries === 0);
    if (untried) return untried;

    const used = level.reduce((total, { tries }) => total + tries, 0);
    const share = Math.floor(left / depthsLeft);
    // A resumed search may have a larger budget, and must not go back to a depth that it has left.
    const isLeft = level.some(({ children }) => children?.some(({ tries }) => tries > 0));
    if (depthsLeft === 1 || (used < share && open.length > 0 && !isLeft)) return halving(tree, open, used / share);
    if (level.some(({ running }) => running > 0)) return undefined;

    const next: Candidate[] = [];
    for (const candidate of leaders(tree, level, beamWidth)) next.push(...(await tree.childrenOf(candidate)));
    if (!next.some((candidate) => tree.isOpen(candidate))) return halving(tree, open, used / left);
    level = next;
    left -= used;
  }
};

/** Ties stay in: where only two edits together score at all, every single one has 0. */
function leaders(tree: Tree, level: Candidate[], width: number): Candidate[] {
  const ranked = byMean(tree, level).filter(({ bases }) => bases.length > 0);
  const last = ranked[width - 1];
  return last ? ranked.filter((candidate) => tree.mean(candidate) >= tree.mean(last)) : ranked;
}

/** Successive halving: as a depth's share is used up, rollouts go to the better half, and then to its better half. */
function halving(tree: Tree, open: Candidate[], progress: number): Candidate | undefined {
  const rounds = Math.ceil(Math.log2(open.length));
  const kept = Math.max(2, Math.ceil(open.length / 2 ** Math.floor(progress * rounds)));
  const contenders = byMean(tree, open).slice(0, kept);
  return contenders.sort((a, b) => a.tries - b.tries)[0];
}

function byMean(tree: Tree, candidates: Candidate[]): Candidate[] {
  return candidates.toSorted((a, b) => tree.mean(b) - tree.mean(a));
}

/** One choice at a candidate: to descend into a child's subtree, or to run the candidate itself again. */
interface Branch {
  visits: number;
  samples: number;
  /** The sum of its scores, each from 0 to 1. */
  totalScore: number;
  /** The highest mean of any one candidate in it. */
  bestMean: number;
}

interface Siblings {
  visits: number;
  /** This branch's part of their priors, which add up to 1. */
  prior: number;
  exploration: number;
}

/** The branch with the highest value is taken. */
type SelectionRule = (branch: Branch, siblings: Siblings) => number;

/** UCB1, which values a branch by its best candidate. */
const ucb = treeSearch((branch, siblings) => branch.bestMean + explorationBonus(branch, siblings));

/** UCT, which values a branch by all of its rollouts. */
const mcts = treeSearch(
  (branch, siblings) => branch.totalScore / (branch.samples || 1) + explorationBonus(branch, siblings),
);

/** AlphaZero's rule. One imagined success for each branch keeps a first failure from ending its chances. */
const puct = treeSearch(({ totalScore, samples, visits }, siblings) => {
  const bonus = (siblings.prior * Math.sqrt(siblings.visits + 1)) / (visits + 1);
  return (totalScore + 1) / (samples + 1) + PUCT_WEIGHT * siblings.exploration * bonus;
});

function explorationBonus({ visits }: Branch, siblings: Siblings): number {
  if (visits === 0) return Number.MAX_VALUE;
  return UCB_WEIGHT * siblings.exploration * Math.sqrt(Math.log(siblings.visits) / visits);
}

function treeSearch(rule: SelectionRule): Strategy {
  return (tree, random, { exploration = 1 }) => {
    const descend = async (from: Candidate): Promise<Candidate | undefined> => {
      const children = await tree.childrenOf(from);
      const options = [from, ...children].filter((option) => tree.isOpen(option) || (option !== from && option.tries));
      const branches = shuffled(options, random).map((option) => {
        return { option, ...branchOf(tree, option === from ? [from] : withDescendants(option)) };
      });
      const visits = sum(branches.map((branch) => branch.visits));
      const priors = sum(options.map(({ prior }) => prior));
      const value = (one: (typeof branches)[0]) => rule(one, { visits, prior: one.option.prior / priors, exploration });
      for (const { option } of branches.sort((a, b) => value(b) - value(a) || b.option.prior - a.option.prior)) {
        const found = option === from ? from : await descend(option);
        if (found) return found;
      }
      return undefined;
    };
    return descend(tree.root);
  };
}

function branchOf(tree: Tree, candidates: Candidate[]): Branch {
  return {
    visits: sum(candidates.map(({ tries }) => tries)),
    samples: sum(candidates.map(({ samples }) => samples)),
    totalScore: sum(candidates.map((candidate) => tree.totalScore(candidate))),
    bestMean: Math.max(...candidates.map((candidate) => tree.mean(candidate))),
  };
}

function withDescendants(candidate: Candidate): Candidate[] {
  return [candidate, ...(candidate.children ?? []).flatMap(withDescendants)];
}

export const STRATEGIES = { beam, "monte-carlo": monteCarlo, ucb, mcts, puct, "alpha-zero": puct };
export type StrategyName = keyof typeof STRATEGIES;
export const DEFAULT_STRATEGY: StrategyName = "ucb";

export function strategyNamed(name: string): Strategy {
  assertOneOf("strategy", name, Object.keys(STRATEGIES));
  return STRATEGIES[name as StrategyName];
}
