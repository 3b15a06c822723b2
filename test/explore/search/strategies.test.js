import { expect } from "chai";
import { rank } from "../../../dist/src/explore/search/ranking.js";
import { AGENTS, CONTENDERS, hitRate, simulate } from "../../bench/simulated-search.js";

const { uniform, ...strategies } = CONTENDERS;
const stacksOf = (tree) => tree.nodes.map(({ actions }) => String(actions));

describe("search strategies", () => {
  for (const [name, strategy] of Object.entries(strategies)) {
    describe(name, () => {
      it("makes the same choices for the same seed, and others for another", async () => {
        const run = async (seed) => stacksOf(await simulate(AGENTS["two steps"], strategy, seed));
        expect(await run(1)).to.eql(await run(1));
        expect(await run(1)).to.not.eql(await run(2));
      });

      it("tries every action once before any twice, also four at a time", async () => {
        const tree = await simulate(AGENTS["12 actions"], strategy, 1, { concurrency: 4, maxRollouts: 30 });
        expect(tree.nodes).to.have.length(30);
        expect(new Set(stacksOf(tree).slice(0, 12)).size).to.equal(12);
      });

      it("begins with an action of a far higher prior", async () => {
        const agent = { ...AGENTS["12 actions"], rollouts: 1, prior: (id) => (id === 7 ? 1e6 : 1) };
        expect(stacksOf(await simulate(agent, strategy, 1))).to.eql(["7"]);
      });

      it("finds a pair of actions where neither scores alone, and keeps to the depth", async () => {
        const agent = { size: 4, depth: 2, rollouts: 50, rate: (ids) => Number(String(ids) === "3,1") };
        const tree = await simulate(agent, strategy, 1, { concurrency: 3 });
        expect(rank(tree)[0]).to.deep.include({ actions: ["3", "1"], score: 1 });
        expect(tree.nodes.map(({ depth }) => depth)).to.satisfy((depths) => Math.max(...depths) === 2);
      });
    });
  }

  it("that adapt find the best action more often than uniform sampling, at the same budget", async () => {
    const agent = { ...AGENTS["12 actions"], rollouts: 60 };
    const baseline = await hitRate(agent, uniform, 120);
    for (const name of ["beam", "ucb", "mcts", "puct"]) {
      expect(await hitRate(agent, strategies[name], 120), name).to.be.above(baseline + 0.05);
    }
  });
});
