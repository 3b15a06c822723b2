import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { project, rewindInProcess, rewindJson } from "../../support/cli.js";
import { failedAgent } from "../../support/failed-agent.js";

async function imported(options) {
  const cwd = project({ "trace.json": failedAgent(options) });
  const run = (...args) => rewindInProcess(args, { cwd });
  expect((await run("import", "trace.json")).code).to.equal(0);
  return {
    cwd,
    run,
    text: async (...args) => (await run(...args)).stdout,
    json: (...args) => rewindJson(args, { cwd }),
  };
}

describe("groups on the command line", () => {
  it("prints them around the steps, and unfolds the wrappers when asked", async () => {
    const { text, json } = await imported();
    expect(await text("inspect", "run"))
      .to.match(/g0 {2}agent +support .*error\n +✗ no order id\ng2 {4}retriever +policies/)
      .and.match(/‹ 1 document: Refunds take 5 days\n 0 {4}model/)
      .and.include("… 1 more group (--all)")
      .and.include("1 step in 3.5s · 1 model call · 1 error");
    expect(await text("inspect", "run", "--all")).to.match(/g1 {4}chain +RunnableSequence.*\ng2 {6}retriever/);
    expect((await json("inspect", "run", "--errors")).outline).to.eql([{ id: "g0", depth: 0 }]);
    expect((await json("inspect", "run", "--kind", "model")).outline).to.eql([{ id: 0, depth: 0 }]);
  });

  it("shows one whole, and refuses one that is not there or is chosen with a step", async () => {
    const { text, json, run } = await imported();
    expect(await text("show", "run", "g2")).to.match(/input.*refunds.*1 document.*Refunds take 5 days.*top_k: 3/s);
    expect((await json("show", "run", "g0")).inside.map(({ id }) => id)).to.eql(["g1", 0]);
    expect(await text("show", "run", "0")).to.include("in group g0");
    const [missing, both] = [await run("show", "run", "g3"), await run("show", "run", "g0", "--step", "0")];
    expect([missing.code, both.code]).to.eql([2, 2]);
    expect(missing.stderr).to.include("has no group g3: its last is g2");
  });

  for (const early of [false, true]) {
    it(`lists and finds an agent that failed ${early ? "before any call" : "after its call succeeded"}`, async () => {
      const { text, json } = await imported({ early });
      const found = await json("list", "--errors", "--grep", "NO ORDER");
      expect(found.map(({ id, totals }) => [id, totals.errors])).to.eql([["run", 1]]);
      expect(await json("list", "--grep", "take 5 days")).to.have.length(early ? 0 : 1);
      expect(await text("inspect", "run")).to.include("✗ no order id");
      const diagnosis = await text("doctor", "run");
      expect(diagnosis).to.include("group g0 (agent support): no order id").and.include("show run g0");
      expect(diagnosis.includes("It failed before any call was traced")).to.equal(early);
    });
  }

  it("keeps their text as text in the terminal and in Markdown", async () => {
    const markup = "<b>[x](y)|\u001b[2J";
    const { cwd, text, run } = await imported({ name: markup, document: markup, error: markup });
    for (const args of [["inspect"], ["doctor"], ["show", "g0"], ["show", "g2"]]) {
      expect(await text(args[0], "run", ...args.slice(1)))
        .to.include("\\u001b[2J")
        .and.not.include("\u001b");
    }
    await run("report", "run", "--out", "out");
    const markdown = fs.readFileSync(path.join(cwd, "out/report.md"), "utf8");
    expect(markdown).to.match(/\| g0 \| agent \| &lt;b&gt;.*error: &lt;b&gt;.*\n\| g2 \| · retriever \|/);
    expect(markdown).to.not.include("<b>").and.not.include("\u001b");
  });
});
