import { expect } from "chai";
import { writeFiles } from "../support/cli.js";
import { agentSource, COMMAND, forkedProject, GOAL } from "../support/promoted.js";

const PROMOTE = ["promote", "fix", "--out", "test", ...GOAL, ...COMMAND];
const withOnePrompt = (system) =>
  agentSource(system).replace("ask({ role", `ask({ role: "system", content: "${system}" }, { role`);

describe("a fix to a system prompt that earlier steps share", () => {
  it("is never served the old prompt's answers, and promote says what to do", async () => {
    const { cwd, provider, cli, test } = await forkedProject({ files: { "agent.js": withOnePrompt("Be rude.") } });
    expect((await cli(PROMOTE)).stderr)
      .to.include("also in step 0")
      .and.include("--drift live");

    writeFiles(cwd, { "agent.js": withOnePrompt("Be kind.") });
    const file = ["test/fix.test.mjs"];
    expect((await test(undefined, file)).output).to.include("Drift at step 0");
    await test({ ...provider.env, REWIND_MODE: "update" }, file);
    expect((await test(undefined, file)).code).to.equal(0);
  });
});
