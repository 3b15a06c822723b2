import path from "node:path";
import { expect } from "chai";
import { writeFiles } from "../support/cli.js";
import { COMMAND, forkedProject, GOAL, RUN } from "../support/promoted.js";

const AWKWARD = "kind \"'`$" + "{process.exit(9)}\\ */ \n\u2028 // @vitest-" + "environment none";

async function promote({ cli }, args) {
  const { code, stdout, stderr } = await cli(["promote", "fix", "--out", "test", "--json", ...args]);
  expect(code, stderr).to.equal(0);
  return JSON.parse(stdout);
}

async function expectPass(running) {
  const { code, output } = await running;
  expect(code, output).to.equal(0);
  return output;
}

describe("a promoted test", () => {
  for (const type of ["module", "commonjs"]) {
    it(`runs on each runner in a ${type} project that has moved, and fails when the fix is reverted`, async () => {
      const project = await forkedProject({ files: { "package.json": JSON.stringify({ type }) }, system: AWKWARD });
      project.setPrompt(AWKWARD);
      const absolute = ["--", process.execPath, path.join(project.cwd, "agent.js")];
      for (const runner of Object.keys(RUN)) {
        const promoted = await promote(project, [
          "--name",
          runner,
          "--runner",
          runner,
          "--goal-contains",
          AWKWARD,
          ...absolute,
        ]);
        expect(promoted).to.deep.include({ passes: true, warnings: [] });
      }
      project.move();
      const run = (runner) => project.test(undefined, [...RUN[runner], `test/${runner}.test.mjs`]);
      for (const runner of Object.keys(RUN)) expect(await expectPass(run(runner))).to.match(/pass 1|1 pass/);
      if (type === "module") {
        project.setPrompt("Be rude.");
        for (const { code, output } of await Promise.all(Object.keys(RUN).map(run))) {
          expect(code).to.equal(1);
          expect(output).to.include("Drift at step 1").and.include("REWIND_MODE=update");
        }
      }
      expect(project.provider.requests).to.eql([]);
    });
  }

  it("calls a handler and a scorer from any working directory, and fails when the agent crashes", async () => {
    const project = await forkedProject();
    project.setPrompt("Be kind.", "exports.handle = main;");
    writeFiles(project.cwd, { "score.mjs": 'export default ({ result }) => result.includes("kind");' });
    await promote(project, ["--handler", "agent.js#handle", "--scorer", "score.mjs"]);
    const run = () => project.test(undefined, ["fix.test.mjs"], "test");
    await expectPass(run());
    project.setPrompt("Be kind.", 'exports.handle = () => main().then(() => "other");');
    expect((await run()).output).to.include("score.mjs scored it 0");
    project.setPrompt("Be kind.", "exports.handle = () => main().then(JSON.parse);");
    expect((await run()).output).to.include("exit code 1, and the test expects 0");
  });

  it("needs the fix under the proxy too, and is refreshed through it", async () => {
    const project = await forkedProject({ flags: ["--proxy"] });
    expect(await promote(project, [...GOAL, ...COMMAND])).to.include({ passes: false });
    const update = () => project.test({ ...project.provider.env, REWIND_MODE: "update" });
    expect((await update()).output).to.include("missed its goal");
    project.setPrompt("Be so kind.");
    expect(await expectPass(update())).to.include("1 updated");
    expect(project.provider.requests).to.have.length(2);
  });
});
