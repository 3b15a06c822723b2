import { expect } from "chai";
import fc from "fast-check";
import { openStore } from "../../../dist/exporters/stores/open-store.js";
import { openSession } from "../../../dist/src/catalog/locate.js";
import { widthOf } from "../../../dist/src/cli/terminal.js";
import { renderSideBySide } from "../../../dist/src/cli/views/side-by-side.js";
import { align } from "../../../dist/src/inspect/diff/changes.js";
import { diffSessions } from "../../../dist/src/inspect/diff/diff-sessions.js";
import { diffSteps } from "../../../dist/src/inspect/diff/diff-steps.js";
import { APIS } from "../../../dist/src/providers/registry.js";
import { chat, toolCall, writeSession } from "../../support/scripted-session.js";
import { workspace } from "../../support/workspace.js";

const said = (role, content) => ({ role, parts: [{ type: "text", content }] });

/** The steps of an agent that looks up each city and then answers. */
function trip({ cities, system = "Be brief.", answer = "Take a coat.", api = "openai-chat" }) {
  const provider = APIS.find(({ id }) => id === api);
  const messages = [said("system", system), said("user", "What should I pack?")];
  const ask = (reply) => {
    const request = { model: "gpt-4o-mini", stream: false, tools: [], maxTokens: 99, messages };
    const step = chat({
      "rewind.api": api,
      "rewind.request.body": provider.renderRequest(request).body,
      "rewind.response.body": provider.renderResponse({ messages: [reply], usage: {} }, request).chunks[0],
    });
    messages.push(reply);
    return step;
  };
  const lookups = cities.flatMap((city) => {
    const id = `${api}-${city}`;
    const step = ask({ role: "assistant", parts: [{ type: "tool_call", id, name: "weather", arguments: { city } }] });
    messages.push({ role: "tool", parts: [{ type: "tool_call_response", id, response: `Rain in ${city}` }] });
    return [step, toolCall("weather", { city }, `Rain in ${city}`)];
  });
  return [...lookups, ask(said("assistant", answer))];
}

describe("diff", () => {
  let dir, run, json, open;
  const cities = ["Paris", "Oslo"];
  const compared = async (a, b) => diffSessions(await open(a), await open(b));
  before(() => {
    ({ dir, run, json } = workspace());
    open = (id) => openSession(id, openStore(`${dir}/.rewind`));
    writeSession(dir, "base", trip({ cities }));
    writeSession(dir, "claude", trip({ cities, api: "anthropic-messages" }), { at: "2025-09-02T10:00:00Z" });
    writeSession(dir, "kind", trip({ cities, system: "Be kind." }));
    writeSession(dir, "failed", trip({ cities }), { facts: { exit: { code: 1, signal: null } } });
    writeSession(dir, "longer", trip({ cities: ["Paris", "Rome", "Oslo"], answer: "Take a hat." }));
    writeSession(dir, "odd", [chat({ answer: `\u001b[2J${"晴".repeat(90)}\nend` }), chat({ tool: "weather" })]);
    const provenances = ["recorded", "recorded", "edited", "stub", "live"];
    const steps = trip({ cities }).map((step, at) => ({ ...step, "rewind.provenance": provenances[at] }));
    const facts = { parent: { id: "base", step: 2 }, stopped: "a new tool call" };
    writeSession(dir, "child", steps, { at: "2025-09-03T10:00:00Z", facts });
    writeSession(dir, "cousin", steps, { at: "2025-09-03T10:00:00Z", facts: { parent: { id: "base2", step: 0 } } });
  });

  it("finds no difference in ids, timing or the API, and one in the exit code", async () => {
    expect(await json(["diff", "base", "claude"])).to.include({ same: true, firstDifference: null });
    expect(await compared("base", "failed")).to.include({ same: false, exitDiffers: true, firstDifference: null });
  });

  it("tells a difference once, however often it is resent", async () => {
    const { steps } = await compared("base", "kind");
    expect(steps.map(({ status }) => status)).to.deep.equal(["changed", "same", "carried", "same", "carried"]);
    expect(steps[0].changes).to.have.length(1);
    expect(steps[0].changes[0]).to.include({ label: "system", before: "Be brief.", after: "Be kind." });
  });

  it("aligns runs with added steps, and gives the change in tokens and cost", async () => {
    const { steps, delta, firstDifference } = await compared("base", "longer");
    expect(steps.filter(({ status }) => status === "added")).to.have.length(2);
    expect(steps.slice(-2).map(({ a, b }) => [a.step, b.step])).to.deep.equal([
      [3, 5],
      [4, 6],
    ]);
    expect(steps.at(-1).changes.map(({ label }) => label)).to.deep.equal(["answer"]);
    expect(firstDifference).to.include({ b: 2 });
    expect(delta).to.deep.equal({ inputTokens: 1000, outputTokens: 100, costUsd: 0.00021 });
    const { stdout, code } = await run(["diff", "base", "longer"]);
    expect(code).to.equal(1);
    expect(stdout).to.include("Take a [-coat-]{+hat+}.").and.include("3,000 → 4,000 (+1,000)");
    if (process.env.SHOW) console.log(stdout);
  });

  it("keeps every item of both sides, in order", () => {
    const items = fc.array(fc.nat(9));
    const property = fc.property(items, items, (a, b) => {
      const pairs = align(a, b, [String, (item) => String(item % 2)]);
      const side = (at) => pairs.map((pair) => pair[at]).filter((item) => item !== undefined);
      expect([side(0), side(1)]).to.deep.equal([a, b]);
    });
    fc.assert(property, { seed: 6 });
  });

  it("compares two steps, within the screen and with no escape codes", async () => {
    const { stdout, code } = await run(["diff", "odd", "0", "1"]);
    const { steps } = await open("odd");
    const columns = renderSideBySide(await diffSteps(...steps), { columns: 80, paint: (_, text) => text });
    expect(code).to.equal(1);
    expect(columns)
      .to.match(/^tool calls - +│ weather\(\{"city":"Paris"\}\)$/m)
      .and.match(/^stop +stop +│ tool_call$/m);
    for (const view of [stdout, columns]) {
      expect(view).not.to.include("\u001b");
      expect(view.match(/晴/g)).to.have.length(90);
      expect(Math.max(...view.split("\n").map(widthOf))).to.be.at.most(80);
      if (process.env.SHOW) console.log(view);
    }
  });

  it("refuses a step that is missing or not there", async () => {
    const [one, absent] = await Promise.all([run(["diff", "base", "1"]), run(["diff", "base", "1", "9"])]);
    expect([one.code, absent.code]).to.deep.equal([2, 2]);
    expect(one.stderr).to.include("needs a second step");
    expect(absent.stderr).to.include("has no step 9");
  });

  it("shows a fork under its parent, with what it spent and why it stopped", async () => {
    const { forks } = await json(["inspect", "base"]);
    expect(forks.map(({ id }) => id)).to.deep.equal(["child"]);
    expect(forks[0].totals.spent).to.include({ inputTokens: 2000, outputTokens: 200, costUsd: 0.00042 });
    expect(forks[0].totals.inherited).to.include({ inputTokens: 1000, outputTokens: 100, costUsd: 0.00021 });
    const [inspect, doctor, list] = await Promise.all([
      run(["inspect", "child"]),
      run(["doctor", "child"]),
      run(["list"]),
    ]);
    for (const { stdout } of [inspect, doctor])
      expect(stdout).to.include("a new tool call").and.include("spent 2,200 tokens");
    expect(inspect.stdout)
      .to.match(/^2 .* edited /m)
      .and.match(/^4 .* live /m);
    expect(list.stdout).to.match(/^└ child .*\$0\.00042 +stopped/m);
    if (process.env.SHOW) console.log(inspect.stdout, list.stdout);
  });
});
