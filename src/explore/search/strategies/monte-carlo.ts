import type { Candidate } from "../candidate.js";
import { shuffled } from "../random.js";
import type { Strategy } from "../tree.js";

/** A random walk from the root, weighted by priors, which takes an untried action where it can. It ignores scores. */
export const monteCarlo: Strategy = (tree, random) => {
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
