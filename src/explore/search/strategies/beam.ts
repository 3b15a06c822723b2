import type { Candidate } from "../candidate.js";
import { shuffled } from "../random.js";
import type { Strategy, Tree } from "../tree.js";

const DEFAULT_WIDTH = 3;

/** Takes one depth at a time, with an equal share of the rollouts, and builds only on the best of each. */
export const beam: Strategy = async (tree, random, { maxRollouts, beamWidth = DEFAULT_WIDTH }) => {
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
