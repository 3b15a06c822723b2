import { expect } from "chai";
import { chat, editFile, rateLimited, toolCall, writeSession } from "../../support/scripted-session.js";
import { workspace } from "../../support/workspace.js";

describe("inspect", () => {
  let dir, run, json;
  before(() => {
    ({ dir, run, json } = workspace());
    writeSession(dir, "trip", [
      rateLimited(),
      chat({ tool: "weather", "rewind.site": "triage" }),
      toolCall("weather", { city: "Paris" }, { sky: "clear" }),
      chat({ model: "a-model-whose-name-goes-on-and-on-and-on", answer: "晴".repeat(90), "rewind.within": 2 }),
      chat({ "rewind.outcome": "cancelled", "rewind.response.body": `data: {"choices":[{"finish_reason":"stop"}]}` }),
    ]);
  });

  it("gives the steps and their totals", async () => {
    const { steps, totals } = await json(["inspect", "trip"]);
    expect(totals).to.include({ modelCalls: 4, toolCalls: 1, inputTokens: 3000, outputTokens: 300, errors: 1 });
    expect(steps[1]).to.include({ step: 1, kind: "model", name: "gpt-4o-mini", site: "triage", provenance: "live" });
    expect(steps[1]).to.include({ messages: 2, stopReason: "tool_call", preview: 'weather({"city":"Paris"})' });
    expect(steps[3]).to.include({ site: null, within: 2 });
  });

  it("shows errors, partial steps and calls inside a tool", async () => {
    const { stdout } = await run(["inspect", "trip"]);
    expect(stdout).to.include("✗ 429 Slow down").and.include("partial: the agent stopped reading");
    expect(stdout)
      .to.match(/^2 {2}tool /m)
      .and.match(/^3 {4}model /m)
      .and.include('{"sky":"clear"}');
  });

  for (const columns of [80, 120]) {
    it(`fills ${columns} columns and no more, wide characters included`, async () => {
      const { stdout } = await run(["inspect", "trip"], { COLUMNS: String(columns) });
      const widths = stdout.split("\n").map((line) => line.replaceAll("晴", "xx").length);
      expect(Math.max(...widths)).to.be.within(columns - 1, columns);
    });
  }

  it("filters by kind and by error", async () => {
    const numbers = async (...args) => (await json(["inspect", "trip", ...args])).steps.map(({ step }) => step);
    expect(await numbers("--kind", "tool")).to.deep.equal([2]);
    expect(await numbers("--errors")).to.deep.equal([0]);
    expect((await run(["inspect", "trip", "--kind", "llm"])).stderr).to.include("model, embedding, tool");
  });

  it("shows an altered session past the damage, with a warning and a mark", async () => {
    editFile(`${writeSession(dir, "bad", [chat(), chat({ answer: "Yes" })])}/agent.jsonl`, "Yes", "No!");
    const { stdout, stderr } = await run(["inspect", "bad"]);
    expect(stderr).to.match(/warning: .*altered.*agent\.jsonl, line 3/);
    expect(stdout.match(/Hi|No!|unverified/g)).to.eql(["Hi", "No!", "unverified"]);
  });
});
