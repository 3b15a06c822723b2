import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { marked } from "marked";
import { allText, writeFiles } from "../../support/cli.js";
import { chat, editFile, toolCall, writeSession } from "../../support/scripted-session.js";
import { workspace } from "../../support/workspace.js";

const STEPS = [chat({ tool: "weather" }), toolCall("weather", { city: "Paris" }, { sky: "clear" }), chat()];
const KEY = `sk-proj-${"Ab1".repeat(16)}`;

async function reportIn({ dir, run }, session, ...flags) {
  const result = await run(["report", session, "--out", "out", ...flags]);
  const read = (name) => fs.readFileSync(path.join(dir, "out", name), "utf8");
  return { ...result, json: JSON.parse(read("report.json")), md: read("report.md"), html: read("index.html") };
}

describe("report", () => {
  it("writes a session's integrity, totals, steps, lineage and self-check, and no local path", async () => {
    const place = workspace();
    for (const [day, id, parent] of [
      [1, "a", "gone"],
      [2, "b", "a"],
      [3, "c", "b"],
    ]) {
      writeSession(place.dir, id, STEPS, { at: `2025-09-0${day}`, facts: { parent: { id: parent, step: day - 1 } } });
    }
    const { code, stdout, json, md, html } = await reportIn(place, "b", "--json");
    expect(code).to.equal(0);
    expect(JSON.parse(stdout)).to.eql(json);
    expect(json).to.include({ schemaVersion: 1, ok: true, adapters: null });
    expect(json.integrity.state).to.equal("intact");
    expect(json.totals).to.include({ modelCalls: 2, toolCalls: 1, inputTokens: 2000 });
    expect(json.steps.map(({ kind }) => kind)).to.eql(["model", "tool", "model"]);
    expect(json.lineage.ancestors).to.eql([
      { id: "a", step: 1, inStore: true },
      { id: "gone", step: 0, inStore: false },
    ]);
    expect(json.lineage.forks.map(({ id, step }) => [id, step])).to.eql([["c", 2]]);
    for (const text of [
      "**intact**",
      "2,000 tokens in",
      "| parent | a | 1 |",
      "| fork | c | 2 |",
      "| 1 | tool | weather |",
    ]) {
      expect(md).to.include(text);
    }
    expect(md.match(/passed: altered at step 1, caught at step 1/g)).to.have.length(2);
    expect(html).to.include("Paris");
    expect(allText(path.join(place.dir, "out"))).to.not.include(place.dir);
  });

  it("keeps users' text as text", async () => {
    const place = workspace();
    const text = "\n# x</script><script>y</script>\u001b[2J\u202e|![i](http://a.test/i) [l](u) www.a.test";
    const step = chat({ model: text, prompt: text, answer: text, "rewind.site": text });
    const facts = { command: [text], stopped: text, parent: { id: text, step: 0 } };
    writeSession(place.dir, "s", [step, toolCall(text, text, { [text]: 1 })], { facts });
    writeFiles(place.dir, { "a.mjs": "export default { model: (_, { output }) => output, tool: () => ({}) };" });
    const { stdout, json, md, html } = await reportIn(place, "s", "--adapters", "a.mjs", "--show-values");
    const elements = new Set([...marked.parse(md).matchAll(/<(\w+)/g)].map(([, name]) => name));
    expect([...elements]).to.have.members("h1 h2 p strong ul li table thead tbody tr th td pre code".split(" "));
    expect(md.match(/^# /gm)).to.have.length(1);
    expect(md).to.include("&lt;script&gt;y");
    expect(stdout + md).to.not.match(/[^\P{Cc}\n]|\u202e/u);
    expect(html).to.not.include("<script>y");
    expect(json.steps[0].name).to.equal(text);
  });

  it("gives the adapters' result, runs each once, and exits 3 when they diverge", async () => {
    const place = workspace({ spawned: true });
    writeSession(place.dir, "s", STEPS);
    const tool = '() => (console.log("ran"), { sky: "grey" })';
    writeFiles(place.dir, { "a.mjs": `export default { model: (_, { output }) => output, tool: ${tool} };` });
    const differing = await reportIn(place, "s", "--adapters", "a.mjs");
    expect(differing.code).to.equal(3);
    expect(differing.json.adapters.divergence).to.include({ step: 1, path: "$.sky" });
    expect(differing.md).to.include("the adapters diverged at step 1").and.include("matched 1 of 3");
    expect(differing.stdout.match(/^ran$/gm)).to.have.length(1);
    const ignoring = await reportIn(place, "s", "--adapters", "a.mjs", "--ignore", "$.sky");
    expect([ignoring.code, ignoring.json.adapters.matched]).to.eql([0, 3]);
  });

  it("scans again for secrets, and still tells of damage", async () => {
    const place = workspace();
    const folder = writeSession(place.dir, "s", [chat({ prompt: `${KEY} for ORDER-17` }), ...STEPS]);
    editFile(path.join(folder, "agent.jsonl"), "clear", "rainy");
    const { code, json, md, html } = await reportIn(place, "s", "--redact", "ORDER-\\d+");
    expect(code).to.equal(1);
    expect(json.integrity).to.include({ state: "altered", segment: "agent.jsonl", line: 4 });
    expect(json.session).to.include({ sealed: false, fidelity: "incomplete" });
    expect(json.steps.map(({ unverified }) => unverified)).to.eql([false, false, true, true]);
    expect(md).to.include("A check failed: the session is altered").and.include("REDACTED");
    expect(html).to.include("its hash does not match");
    expect(allText(path.join(place.dir, "out")))
      .to.not.include(KEY)
      .and.not.include("ORDER-17");
  });

  it("refuses the options of adapters when there are none", async () => {
    const { run } = workspace();
    const { code, stderr } = await run(["report", "s", "--out", "out", "--show-values"]);
    expect(code).to.equal(2);
    expect(stderr).to.include("--show-values, --ignore and --ignore-pattern need --adapters");
  });

  it("replaces the user's own index.html only when forced", async () => {
    const place = workspace();
    writeSession(place.dir, "s", []);
    writeFiles(place.dir, { "out/index.html": "mine" });
    expect((await place.run(["report", "s", "--out", "out"])).code).to.equal(2);
    expect(allText(path.join(place.dir, "out"))).to.equal("mine");
    expect((await reportIn(place, "s", "--force")).md).to.include("The session has no steps.");
  });
});
