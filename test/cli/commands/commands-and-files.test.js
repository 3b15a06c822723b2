import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { codingRun, command, facts } from "../../support/coding-run.js";
import { writeSession } from "../../support/scripted-session.js";
import { workspace } from "../../support/workspace.js";

describe("commands and changed files", () => {
  const { dir, run, json } = workspace();
  const text = async (...args) => (await run(args, { COLUMNS: "100" })).stdout;
  before(() => {
    writeSession(dir, "a", codingRun(), { facts });
    writeSession(dir, "again", codingRun({ pid: 12 }), { facts });
    writeSession(dir, "b", codingRun({ pid: 12, sum: "b + a", code: 0 }), { facts });
    writeSession(dir, "script", [command("git status")], { facts });
  });

  it("folds the commands that no answer asked for and that changed nothing, and keeps the numbers", async () => {
    const { steps, totals } = await json(["inspect", "a"]);
    expect(steps.filter(({ housekeeping }) => housekeeping).map(({ step }) => step)).to.eql([0, 1, 5]);
    expect([totals.commands, totals.errors]).to.eql([5, 0]);
    const folded = await text("inspect", "a");
    expect(folded).to.include("0-1: 2 housekeeping commands (--all): git, ps").and.not.include("git status");
    expect(folded)
      .to.match(/^4 +process +eval .* exit 1$/m)
      .and.include("./web$ eval")
      .and.include("5 commands");
    for (const flags of [["--all"], ["--kind", "process"]])
      expect(await text("inspect", "a", ...flags))
        .to.include("$ git status")
        .and.not.include("housekeeping");
    expect(await text("inspect", "script")).to.include("$ git status");
  });

  it("shows what each step changed as a diff, and summarizes what is binary or huge", async () => {
    const { steps } = await json(["inspect", "a"]);
    const diff = "@@ -1,2 +1,2 @@\n x\n-a - b\n+a + b";
    expect(steps[2].files).to.eql([{ path: "calc.js", change: "changed", diff, summary: "+1 -1" }]);
    const summaries = ["too large to show, 15.0 kB", "binary, 4 bytes", "+1 -0, now executable"];
    expect(steps[4].files.map(({ summary }) => summary)).to.eql(summaries);
    for (const args of [
      ["inspect", "a"],
      ["show", "a", "2"],
    ])
      expect(await text(...args)).to.match(/± calc\.js: changed, \+1 -1\n.*\n.*x\n +-a - b\n +\+a \+ b/);
  });

  it("shows a command whole", async () => {
    expect((await json(["show", "a", "4"])).command).to.deep.include({
      folder: "./web",
      input: "y\n",
      stdout: "1 failing\u0007",
      stderr: "oh",
      exit: { code: 1, signal: null },
    });
    const shown = await text("show", "a", "4");
    expect(shown).to.include("exit 1").and.include("run in ./web, by sh -c").and.include("1 failing\\u0007");
    expect(shown)
      .to.match(/── stdin ─+\n\n {2}y\n/)
      .and.match(/── stderr ─+\n\n {2}oh\n/);
  });

  it("compares commands, and the files as each run left them", async () => {
    const compared = await run(["diff", "a", "b", "--json"]);
    const { files, steps } = JSON.parse(compared.stdout);
    expect(files.map(({ path, diff }) => [path, diff])).to.eql([["calc.js", "@@ -1,2 +1,2 @@\n x\n-a + b\n+b + a"]]);
    expect(steps.flatMap(({ status }, row) => (status === "changed" ? row : []))).to.eql([1, 2, 4]);
    expect(steps[4].changes.map(({ label, before, after }) => [label, before, after])).to.eql([["exit", "1", "0"]]);
    expect(await text("diff", "a", "b"))
      .to.include("first differ at step 2")
      .and.include("as each run left them");
    expect(await text("diff", "a", "b", "--step", "2"))
      .to.include("+a + b")
      .and.include("+b + a");

    const again = await run(["diff", "a", "again"]);
    expect([again.code, again.stdout.includes("ps -p")]).to.eql([1, false]);
    expect(again.stdout).to.include("1 housekeeping command (--all)");
    expect(await text("diff", "a", "again", "--all")).to.include("ps -p [-11-]{+12+}");
  });

  it("lists the variables that were read", async () => {
    const { draws } = await json(["entropy", "a", "--source", "env"]);
    expect(draws.map(({ name, value }) => [name, value])).to.eql([
      ["DEBUG", null],
      ["LANG", "C"],
    ]);
    expect(await text("entropy", "a", "--source", "env")).to.include("  LANG=C\nread, and not set\n  DEBUG\n");
  });

  it("lets no control code through, in the terminal or in a report", async () => {
    const { steps } = await json(["report", "a", "--out", "report"]);
    const markdown = fs.readFileSync(path.join(dir, "report/report.md"), "utf8");
    expect(markdown).to.include("exit 1: 1 failing").and.include("calc.js (+1 -1)");
    expect(steps[4].command.ending).to.equal("exit 1");
    const views = [
      ["inspect", "a"],
      ["show", "a", "4"],
      ["show", "a", "4", "--raw"],
      ["diff", "a", "script", "--full"],
    ];
    for (const args of views) expect(markdown + (await text(...args))).to.not.match(/[^\P{Cc}\n]/u);
  });
});
