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
  describe("on each runner, after the project has moved,", () => {
    const RUNNERS = Object.keys(RUN);
    let project;
    const run = (runner) => project.test(undefined, [...RUN[runner], `test/${runner}.test.mjs`]);

    before(async () => {
      project = await forkedProject({ system: AWKWARD });
      project.setPrompt(AWKWARD);
      const rest = ["--goal-contains", AWKWARD, "--", process.execPath, path.join(project.cwd, "agent.js")];
      const promoting = RUNNERS.map((runner) => promote(project, ["--name", runner, "--runner", runner, ...rest]));
      for (const promoted of await Promise.all(promoting))
        expect(promoted).to.deep.include({ passes: true, warnings: [] });
      project.move();
      await project.provider.close();
    });

    for (const type of ["module", "commonjs"]) {
      it(`passes offline in a ${type} project`, async () => {
        writeFiles(project.cwd, { "package.json": JSON.stringify({ type }) });
        project.setPrompt(AWKWARD);
        for (const output of await Promise.all(RUNNERS.map(run).map(expectPass)))
          expect(output).to.match(/pass 1|1 pass/);
      });
    }

    it("fails when the fix is reverted, and says how to update", async () => {
      project.setPrompt("Be rude.");
      for (const { code, output } of await Promise.all(RUNNERS.map(run))) {
        expect(code).to.equal(1);
        expect(output).to.include("Drift at step 1").and.include("REWIND_MODE=update");
      }
    });
  });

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
