import { Budget } from "../../dist/src/explore/budget.js";
import { seededRandom, shuffled } from "../../dist/src/explore/search/random.js";
import { rank } from "../../dist/src/explore/search/ranking.js";
import { runRollouts } from "../../dist/src/explore/search/run-rollouts.js";
import { STRATEGIES } from "../../dist/src/explore/search/strategies.js";
import { Tree } from "../../dist/src/explore/search/tree.js";

const TURNS = [0, 1, 2].map((step) => ({ step, kind: "model" }));

/** The baseline: every candidate in turn. */
async function uniform(tree, random) {
  const all = [tree.root];
  for (const candidate of all) all.push(...(await tree.childrenOf(candidate)));
  const open = shuffled(all, random).filter((candidate) => tree.isOpen(candidate));
  return open.sort((a, b) => a.tries - b.tries)[0];
}

const { "alpha-zero": _, ...named } = STRATEGIES;
export const CONTENDERS = { uniform, ...named };

const oneStep = (rates, rollouts) => ({ size: rates.length, depth: 1, rollouts, best: "0", rate: ([id]) => rates[id] });
const TWELVE = [0.8, 0.6, 0.5, 0.4, 0.3, 0.3, 0.2, 0.2, 0.1, 0.1, 0.1, 0.1];

/** Agents whose chance of success is known for each stack of actions. */
export const AGENTS = {
  "5 actions": oneStep([0.8, 0.5, 0.3, 0.2, 0.1], 20),
  "12 actions": oneStep(TWELVE, 100),
  "12 with priors": { ...oneStep(TWELVE, 40), prior: (id) => (id < 3 ? 4 : 1) },
  "two steps": {
    size: 5,
    depth: 2,
    rollouts: 100,
    best: "0,1",
    rate: ([first, second]) => (first === "0" ? 0.45 : 0.1) + (second === "1" ? (first === "0" ? 0.45 : 0.2) : 0),
  },
};

/** The real search loop and ranking, with a coin in place of each fork. */
export async function simulate({ size, depth, rollouts, rate, prior }, strategy, seed, limits) {
  const luck = seededRandom(seed, 1, 1);
  const ids = shuffled([...Array(size).keys()], luck);
  const actions = ids.map((id) => ({ id: `${id}`, overrides: { system: `${id}` }, prior: prior?.(id) }));
  const tree = new Tree({ sessionId: "s", steps: TURNS }, async () => actions, depth);
  const rollout = async (_candidate, node) => ({
    result: { status: "scored", score: Number(luck() < rate(node.actions)) },
    steps: TURNS.slice(node.forkedFrom.step),
  });
  await runRollouts({ tree, strategy, seed, rollout, sessionIdOf: String, budget: new Budget(limits ?? {}, rollouts) });
  return tree;
}

/** In what part of the trials the best stack of actions is ranked first. */
export async function hitRate(agent, strategy, trials) {
  let hits = 0;
  for (let seed = 0; seed < trials; seed++) {
    const [first] = rank(await simulate(agent, strategy, seed));
    if (String(first.actions) === agent.best) hits++;
  }
  return hits / trials;
}
