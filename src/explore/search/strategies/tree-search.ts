import { sum } from "../../statistics.js";
import type { Candidate } from "../candidate.js";
import { shuffled } from "../random.js";
import type { Strategy, Tree } from "../tree.js";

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

const UCB_WEIGHT = 0.6;
const PUCT_WEIGHT = 1.5;

/** UCB1, which values a branch by its best candidate. */
export const ucb = treeSearch((branch, siblings) => branch.bestMean + explorationBonus(branch, siblings));

/** UCT, which values a branch by all of its rollouts. */
export const mcts = treeSearch(
  (branch, siblings) => branch.totalScore / (branch.samples || 1) + explorationBonus(branch, siblings),
);

/** AlphaZero's rule. One imagined success for each branch keeps a first failure from ending its chances. */
export const puct = treeSearch(({ totalScore, samples, visits }, siblings) => {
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
