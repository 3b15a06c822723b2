import { expect } from "chai";
import { rank } from "../../../dist/src/explore/search/ranking.js";
import { Tree } from "../../../dist/src/explore/search/tree.js";

/** Each candidate's rollouts are scores, or the status of one that has none. */
async function ranked(outcomes) {
  const actions = Object.keys(outcomes).map((id) => ({ id }));
  const tree = new Tree({ sessionId: "s", steps: [{ step: 0, kind: "model" }] }, async () => actions, 1);
  for (const candidate of await tree.childrenOf(tree.root)) {
    for (const outcome of outcomes[candidate.label]) {
      const node = tree.newNode(candidate, candidate.placement());
      tree.begin(candidate, node);
      tree.end(candidate, { ...node, ...(typeof outcome === "string" ? { status: outcome } : { score: outcome }) });
    }
  }
  return rank(tree);
}

const orderOf = async (outcomes) => (await ranked(outcomes)).map(({ label }) => label);

describe("ranking a search", () => {
  it("puts nine out of ten above one lucky rollout", async () => {
    expect(await orderOf({ lucky: [1], steady: [0, ...Array(9).fill(1)] })).to.eql(["steady", "lucky"]);
  });

  it("takes scores that never vary as they are, on any scale", async () => {
    expect(await orderOf({ often: Array(9).fill(0.89), once: [0.9] })).to.eql(["once", "often"]);
    const [first, second] = await ranked({ long: [-300, -300], short: [-20, -20] });
    expect([first.label, first.score, second.score]).to.eql(["short", -20, -300]);
    expect(first.interval[0]).to.be.within(-300, -20);
  });

  it("counts a failed rollout as the lowest score, and leaves an unknown one out", async () => {
    const [first, second, third] = await ranked({ broken: ["failed"], crashes: [1, "failed"], stops: [1, "unknown"] });
    expect(first).to.include({ label: "stops", score: 1, samples: 1, unknown: 1 });
    expect(second).to.include({ label: "crashes", score: 0.5, samples: 2, failed: 1 });
    expect(third).to.include({ label: "broken", score: 0 });
  });
});
