import { setImmediate as turn } from "node:timers/promises";
import { expect } from "chai";
import { Budget, FREE } from "../../dist/src/explore/budget.js";
import { wilsonInterval } from "../../dist/src/explore/statistics.js";

/** Runs rollouts of one cost until the budget stops them. */
async function spend(limits, cost = FREE) {
  const budget = new Budget(limits, 20);
  let running = 0;
  let most = 0;
  await budget.run(async () => async () => {
    most = Math.max(most, ++running);
    await turn();
    running--;
    budget.count(cost);
  });
  return { rollouts: budget.rollouts, stop: budget.stop, most };
}

describe("a budget", () => {
  const cost = { tokensSpent: 100, costUsd: 0.1 };
  const CASES = [
    [{}, cost, { rollouts: 20, stop: "max-rollouts", most: 1 }],
    [{ maxRollouts: 7, concurrency: 4 }, undefined, { rollouts: 7, stop: "max-rollouts", most: 4 }],
    [{ maxTokens: 450, concurrency: 8 }, cost, { rollouts: 4, stop: "max-tokens", most: 3 }],
    [{ maxUsd: 0.3, concurrency: 8 }, cost, { rollouts: 3, stop: "max-usd", most: 2 }],
    [
      { maxUsd: 5, concurrency: 8 },
      { ...cost, costUsd: null },
      { rollouts: 1, stop: "unknown-price", most: 1 },
    ],
    [{ maxTokens: 900 }, { ...cost, callsWithoutUsage: 1 }, { rollouts: 1, stop: "unknown-usage", most: 1 }],
  ];
  for (const [limits, each, outcome] of CASES) {
    it(`of ${JSON.stringify(limits)} stops at ${outcome.stop}`, async () => {
      expect(await spend(limits, each)).to.eql(outcome);
    });
  }

  it("refuses a limit that would mean none", () => {
    for (const limits of [{ maxRollouts: 0 }, { concurrency: 1.5 }, { maxTokens: Number.NaN }, { maxUsd: "1" }]) {
      expect(() => new Budget(limits, 20)).to.throw(`is not valid at $.${Object.keys(limits)}`);
    }
  });
});

describe("Wilson's interval", () => {
  it("has the textbook values", () => {
    const rounded = (...counts) => wilsonInterval(...counts).map((end) => Number(end.toFixed(3)));
    expect(rounded(6, 8)).to.eql([0.409, 0.929]);
    expect(rounded(1, 1)).to.eql([0.207, 1]);
    expect(rounded(0, 10)).to.eql([0, 0.278]);
    expect(rounded(0, 0)).to.eql([0, 1]);
  });
});
