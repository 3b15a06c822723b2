import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { startStandIn } from "../examples/support/stand-in.mjs";
import { project, ROOT, rewindJson, start, tempDir } from "./support/cli.js";

const SHOWS = {
  "support-bot": "steps: tool, uuid, clock, model",
  streaming: "replayed: [Once ][upon ][a time ]",
  "openrouter-routing": "$.provider.sort",
  "anthropic-tools": "emails sent: 1",
  "prompt-fix": "goal reached: true, for 50 tokens\nwith the fix in the code: Refund approved",
  "span-processor": "fidelity: exact",
  "smallest-loop": "3 attempts, stopped by: decision",
  "refine-loop": "attempt 2: valid",
  "custom-provider": "1 model call, 12 tokens in, 5 out",
};

describe("the examples", () => {
  for (const [name, shown] of Object.entries(SHOWS)) {
    it(`${name} replays what it recorded`, async () => {
      const file = path.join(ROOT, "examples", `${name}.mjs`);
      const { code, stdout, stderr } = await start(process.execPath, [file], { cwd: tempDir() }).done;
      expect(stderr).to.equal("");
      expect(code).to.equal(0);
      expect(stdout)
        .to.match(/^recorded: (.*ticket \d+.*)\nreplayed: \1\n/)
        .and.include(shown);
    });
  }

  it("doctor names the coding agent's tools, which are plain functions, and none of the support agent's", async () => {
    const model = await startStandIn();
    const env = { OPENAI_BASE_URL: model.options.baseURL, OPENAI_API_KEY: model.options.apiKey };
    const uncaptured = async (example, ...args) => {
      const cwd = project();
      fs.cpSync(path.join(ROOT, "examples", example), cwd, { recursive: true });
      await rewindJson(["record", "--", "node", "agent.mjs", ...args], { cwd, env });
      return (await rewindJson(["doctor", "latest"], { cwd })).uncapturedTools;
    };
    try {
      expect(await uncaptured("coding-agent")).to.eql(["read", "edit", "run"]);
      expect(await uncaptured("support-agent", "Where is order A-17?")).to.eql([]);
    } finally {
      model.stop();
    }
  });

  it("prompt-sweep ranks the exact prompt first, and replays its best rollout", async () => {
    const file = path.join(ROOT, "examples/prompt-sweep.mjs");
    const { code, stdout, stderr } = await start(process.execPath, [file], { cwd: tempDir() }).done;
    expect([code, stderr]).to.eql([0, ""]);
    expect(stdout)
      .to.match(/^recorded: .*\nexact: 1\.00 /)
      .and.include('best, replayed: { "queue": "billing" }');
  });

  it("prompt-experiment finds 25 mended and 5 broken, and pays only from the changed call on", async () => {
    const file = path.join(ROOT, "examples/prompt-experiment.mjs");
    const { code, stdout, stderr } = await start(process.execPath, [file], { cwd: tempDir() }).done;
    expect([code, stderr]).to.eql([0, ""]);
    expect(stdout.split("\n").slice(0, 4)).to.eql([
      "recorded 50 conversations: 100 model calls, 50 lookups",
      "better: 25, worse: 5, same: 20, unknown: 0",
      "difference: 0.40 (0.17 to 0.63), could be chance: false",
      "paid for 50 model calls, all to answer, and 0 lookups",
    ]);
  });
});
