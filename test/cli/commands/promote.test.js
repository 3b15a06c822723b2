import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { writeFiles } from "../../support/cli.js";
import { COMMAND, forkedProject, GOAL } from "../../support/promoted.js";
import { API_KEY } from "../../support/servers.js";

const PROMOTE = ["promote", "fix", "--out", "test"];
const DIRECTLY = ["test/fix.test.mjs"];

describe("rewind-otel promote", () => {
  it("writes a test that needs the fix, and is refreshed only when its goals hold", async () => {
    const { provider, cli, setPrompt, fixture, test } = await forkedProject();
    const promoted = await cli([...PROMOTE, ...GOAL, ...COMMAND]);
    expect(promoted.code, promoted.stderr).to.equal(0);
    expect(promoted.stderr).to.include("fails until the agent itself sends the edited request of step 1");
    const before = fixture();
    const updating = { ...provider.env, REWIND_MODE: "update" };

    const inCi = await test({ ...updating, CI: "true" }, DIRECTLY);
    expect([inCi.code, provider.requests.length]).to.eql([1, 0]);
    expect(inCi.output).to.include("[-kind").and.include("is the fix in its code").and.include("REWIND_MODE=update");
    const unfixed = await test(updating, DIRECTLY);
    expect([unfixed.code, fixture()]).to.eql([1, before]);
    expect(unfixed.output).to.include('missed its goal: contains "kind"').and.include("its recording is as it was");

    setPrompt("Be very kind.");
    const updated = await test(updating, DIRECTLY);
    expect(updated.code, updated.output).to.equal(0);
    expect(fixture()).to.include("be very kind.").and.not.include(API_KEY);
    expect((await test(undefined, DIRECTLY)).code).to.equal(0);
    expect(provider.requests.map(({ body }) => body.includes("PREFIX"))).to.eql([false, false]);
  });

  it("writes nothing for a test that could not pass, or over what is there", async () => {
    const { cwd, provider, cli } = await forkedProject();
    writeFiles(cwd, { "other.js": "", "test/mine.test.mjs": "mine" });
    const refusals = [
      [2, "never run", []],
      [2, "exists already", ["--name", "mine", ...COMMAND]],
      [2, "plain name", ["--name", "../up", ...COMMAND]],
      [2, "holds a secret", [...COMMAND, "--api-key", "hunter2"]],
      [3, "never called", ["--", "node", "other.js"]],
      // Step 0 answers this, before the fork step.
      [1, "missed its goal", ["--goal-contains", "prefix", ...COMMAND]],
    ];
    for (const [code, message, args] of refusals) {
      const refused = await cli([...PROMOTE, ...args]);
      expect(refused.code, refused.stderr).to.equal(code);
      expect(refused.stderr).to.include(message);
    }
    expect([fs.readdirSync(path.join(cwd, "test")), provider.requests.length]).to.eql([["mine.test.mjs"], 0]);
  });
});
