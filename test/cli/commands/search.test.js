import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { textOf } from "../../../dist/src/providers/messages.js";
import { ASK, agentProject } from "../../support/agent.js";
import { rewindInProcess, startRewind, writeFiles } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";

const AGENT = `${ASK} console.log(await ask(await ask("PREFIX")));`;
const COMMAND = ["--", "node", "agent.mjs"];
const CANDIDATES = ["--step", "1", "--candidate", "Plain::", "--candidate", "Kind::Say GOOD::twice"];
const parrot = ({ messages }) => (textOf(messages[0]) === "PREFIX" ? "hello" : messages.map(textOf).join(" "));

async function recorded(answer = parrot) {
  const provider = await startProvider(answer);
  const { cwd, record } = agentProject(AGENT, provider);
  await record();
  provider.requests.length = 0;
  const start = (args) => startRewind(["search", "s", ...args], { cwd, env: provider.env });
  const search = (args, env = provider.env) => rewindInProcess(["search", "s", ...args], { cwd, env });
  return { cwd, provider, start, search };
}

describe("rewind-otel search", () => {
  it("ranks candidates with no agent, shows a dry run with no key, and says what is wrong", async () => {
    const { cwd, provider, search } = await recorded();
    writeFiles(cwd, {
      "actions.json": '\uFEFF[\r\n{ "id": "Mine", "overrides": { "appendUser": "\\u001b[2J" } }\r\n]',
    });
    const args = [...CANDIDATES, "--actions", "actions.json"];
    const [dry, noGoal, noKey] = await Promise.all([
      search([...args, "--dry-run", "--json"], provider.keyless),
      search(args),
      search([...args, "--goal-contains", "x"], provider.keyless),
    ]);
    expect(JSON.parse(dry.stdout).actions[1].request.messages[0].content).to.equal("Say GOOD::twice");
    expect([dry.code, noGoal.code, noKey.code, provider.requests.length]).to.eql([0, 2, 2, 0]);
    expect(noGoal.stderr).to.include("--goal-contains");
    expect(noKey.stderr).to.include("OPENAI_API_KEY");

    const { code, stdout, stderr } = await search([...args, "--goal-contains", "GOOD", "--max-rollouts", "4"]);
    expect([code, provider.requests.length]).to.eql([0, 4]);
    expect(stdout).to.match(/1 {2}Kind +1\.00 {2}0\.34 to 1\.00 +2 /);
    expect(stdout).to.include("Weak evidence");
    expect(stderr).to.include("[4/4] Kind 1.00").and.include("--max-rollouts 8");
    expect((await search([...args, "--goal-contains", "never", "--max-rollouts", "1"])).code).to.equal(1);
  });

  it("runs an agent, keeps the search at Ctrl-C, and resumes it within the same budget", async () => {
    let running;
    let calls = 0;
    const { cwd, provider, start, search } = await recorded((request) => {
      if (!running || ++calls !== 2) return parrot(request);
      running.child.kill("SIGINT");
      return new Promise(() => {});
    });
    writeFiles(cwd, {
      "scorer.mjs": 'export default ({ result }) => ({ score: Number(result.includes("GOOD")), reason: "read" });',
    });
    const scorer = ["--scorer", "scorer.mjs"];
    running = start([...CANDIDATES, ...scorer, "--max-rollouts", "4", "--max-usd", "1", ...COMMAND]);
    const { code, stdout, stderr } = await running.done;
    const [name] = fs.readdirSync(path.join(cwd, ".rewind/searches"));
    const id = path.basename(name, ".json");
    expect([code, stdout], stderr).to.eql([130, ""]);
    expect(stderr).to.include(`search s --resume ${id} --scorer scorer.mjs -- node agent.mjs`);

    const resumed = await search(["--resume", id, "--json", "--concurrency", "2", ...scorer, ...COMMAND]);
    const { nodes, best, stoppedReason } = JSON.parse(resumed.stdout);
    expect(nodes.map(({ status }) => status)).to.eql(["scored", "interrupted", "scored", "scored"]);
    expect(nodes[0].reason).to.equal("read");
    expect([resumed.code, stoppedReason, best.label]).to.eql([0, "max-rollouts", "Kind"]);
    expect(provider.requests.map(({ body }) => body.includes("PREFIX"))).to.eql([false, false, false, false]);
  });
});
