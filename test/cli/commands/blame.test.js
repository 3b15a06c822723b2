import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { textOf } from "../../../dist/src/providers/messages.js";
import { agentProject } from "../../support/agent.js";
import { rewindInProcess, startRewind } from "../../support/cli.js";
import { QUICK_FETCH } from "../../support/quick-fetch.js";
import { startProvider } from "../../support/servers.js";

const AGENT = `${QUICK_FETCH}
const ask = async (content) => {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  return (await response.json()).choices[0].message.content;
};
console.log(await ask(await ask("plan")));`;
const COMMAND = ["--", "node", "agent.mjs"];
const GOAL = ["--goal-contains", "GOOD"];

/** Step 0 was unlucky, and step 1 repeats it. */
async function failedRun(retry = () => "GOOD") {
  let plan = () => "BAD\u001b[2J";
  const provider = await startProvider(({ messages }) =>
    textOf(messages[0]) === "plan" ? plan() : textOf(messages[0]),
  );
  const { cwd, record } = agentProject(AGENT, provider);
  await record();
  plan = retry;
  provider.requests.length = 0;
  const start = (args) => startRewind(["blame", "s", ...args], { cwd, env: provider.env });
  const blame = (args, env = provider.env) => rewindInProcess(["blame", "s", ...args], { cwd, env });
  return { cwd, provider, start, blame };
}

describe("rewind-otel blame", () => {
  it("names the step, and says when the evidence is too weak", async () => {
    const { provider, blame } = await failedRun();
    const weak = await blame([...GOAL, "--max-rollouts", "1", ...COMMAND]);
    expect([weak.code, weak.stdout]).to.eql([1, ""]);
    expect(weak.stderr).to.include("too weak to name a step").and.include("--max-rollouts is used up");

    provider.requests.length = 0;
    const { code, stderr } = await blame([...GOAL, "--max-rollouts", "7", "--concurrency", "2", ...COMMAND]);
    expect(code, stderr).to.equal(0);
    expect(stderr).to.include("lost at step 0").and.include("show s 0").and.not.include("\u001b");
    const fromStart = stderr.match(/from step 0:/g).length;
    expect(provider.requests).to.have.length(7 + fromStart);
  });

  it("shows a dry run with no key, and says what is missing", async () => {
    const { provider, blame } = await failedRun();
    const [dry, noGoal, noAgent] = await Promise.all([
      blame(["--dry-run", "--json", ...COMMAND], provider.keyless),
      blame(COMMAND),
      blame(GOAL),
    ]);
    expect(JSON.parse(dry.stdout)).to.deep.include({ candidates: [0, 1], budget: { maxRollouts: 80, concurrency: 1 } });
    expect([dry.code, noGoal.code, noAgent.code, provider.requests.length]).to.eql([0, 2, 2, 0]);
    expect(noGoal.stderr).to.include("--goal-contains");
    expect(noAgent.stderr).to.include("--handler");
  });

  it("keeps what it has at Ctrl-C", async () => {
    const { cwd, start } = await failedRun(() => {
      running.child.kill("SIGINT");
      return new Promise(() => {});
    });
    const running = start([...GOAL, "--json", ...COMMAND]);
    const { code, stdout } = await running.done;
    const result = JSON.parse(stdout);
    expect([code, result.stoppedReason, result.step]).to.eql([130, "interrupted", null]);
    expect(result.steps[0]).to.deep.include({ step: 0, samples: 0, successes: 0, unknown: 1, interval: [0, 1] });
    expect(JSON.parse(fs.readFileSync(path.join(cwd, ".rewind/blames", `${result.id}.json`)))).to.eql(result);
  });
});
