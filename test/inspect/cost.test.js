import { expect } from "chai";
import { chat, rateLimited, writeSession } from "../support/scripted-session.js";
import { workspace } from "../support/workspace.js";

async function inspect(steps, options) {
  const { dir, run, json } = workspace();
  writeSession(dir, "s", steps, options);
  const text = async (...args) => (await run(args)).stdout;
  return { ...(await json(["inspect", "s"])), text };
}

describe("cost", () => {
  it("prices cache reads and writes apart from other input", async () => {
    const anthropic = { "gen_ai.provider.name": "anthropic", "gen_ai.usage.cache_write.input_tokens": 100 };
    const { totals } = await inspect([chat({ model: "claude-sonnet-4-5", usage: [1000, 100, 800], ...anthropic })]);
    expect(totals.inputTokens).to.equal(1000);
    expect(totals.costUsd).to.be.closeTo((100 * 3 + 800 * 0.3 + 100 * 3.75 + 100 * 15) / 1e6, 1e-9);
  });

  it("uses the price of the day on which the call was made", async () => {
    const steps = [chat({ model: "o3", usage: [1_000_000, 0] })];
    expect((await inspect(steps, { at: "2025-05-01" })).totals.costUsd).to.equal(10);
    expect((await inspect(steps, { at: "2025-07-01" })).totals.costUsd).to.equal(2);
  });

  it("gives null for an unknown price, and marks the total as a lower bound", async () => {
    const { steps, totals, text } = await inspect([chat(), chat({ model: "our-own-model" })]);
    expect(steps.map((step) => step.costUsd)).to.deep.equal([0.00021, null]);
    expect(totals).to.include({ costUsd: null, knownCostUsd: 0.00021, callsWithoutPrice: 1 });
    expect(await text("inspect", "s")).to.include("at least $0.00021");
    expect(await text("list")).to.include("≥$0.00021");
  });

  it("does not take a cut stream's early counts for its last", async () => {
    const { totals } = await inspect([chat({ "rewind.outcome": "aborted", "rewind.response.body": "" })]);
    expect(totals).to.include({ costUsd: null, callsWithoutUsage: 1 });
  });

  it("keeps a total whole when a refused request was retried", async () => {
    expect((await inspect([rateLimited(), chat()])).totals).to.include({ modelCalls: 2, costUsd: 0.00021 });
  });
});
