/** What each face makes of a run that was blocked, or that brings redaction rules of its own. */
import { once } from "node:events";
import net from "node:net";
import { expect } from "chai";
import { ASK, agentProject } from "../support/agent.js";
import { allText, rewindInProcess, start } from "../support/cli.js";
import { startProvider } from "../support/servers.js";

describe("a blocked connection that the agent catches", () => {
  let database;
  before(async () => {
    database = net.createServer((socket) => socket.end());
    await once(database.listen(0, "127.0.0.1"), "listening");
  });
  after(() => database.close());

  it("is exit code 3 from every command, and an unknown rollout in a search and a blame", async () => {
    const address = `127.0.0.1:${database.address().port}`;
    const source = `${ASK} import net from "node:net";
      console.log(await ask("hello"));
      net.connect(${database.address().port}, "127.0.0.1").on("error", () => {}).resume();`;
    const provider = await startProvider();
    const agent = agentProject(source, provider);
    await agent.record();
    expect(allText(`${agent.cwd}/.rewind`)).to.include(`--allow-host ${address}`);
    const run = async (...words) => {
      const args = [...words, "--json", "--", "node", "agent.mjs"];
      const { code, stdout } = await rewindInProcess(args, { cwd: agent.cwd, env: provider.env });
      return { code, ...JSON.parse(stdout) };
    };

    for (const flags of [[], ["--drift", "live"], ["--drift", "live", "--dry-run"]])
      expect(await run("replay", "s", ...flags)).to.deep.include({ code: 3, matched: false, blocked: [address] });
    const forked = await run("fork", "s", "0", "--goal-contains", "hello");
    expect([forked.code, forked.stopped.reason]).to.eql([3, "blocked"]);
    expect(forked.stopped.message).to.include(`--allow-host ${address}`);

    const searched = await run("search", "s", "--candidate", "a::", "--goal-contains", "hello", "--max-rollouts", "1");
    expect([searched.code, searched.best, searched.nodes[0].status]).to.eql([1, null, "unknown"]);
    const blamed = await run("blame", "s", "--goal-contains", "never said", "--max-rollouts", "1");
    expect(blamed.rollouts[0]).to.include({ outcome: "error" });

    const env = { ...provider.keyless, REWIND_MODE: "replay", REWIND_SESSION: "s" };
    const alone = await start("node", ["--import", "rewind-otel/register", "agent.mjs"], { cwd: agent.cwd, env }).done;
    expect(alone.code).to.equal(3);
  });
});

describe("the app's own redaction rules under record", () => {
  const WAYS = {
    createRewind: "await rewind.createRewind({ redact }).recordRun({}, work);",
    withSession: 'await rewind.withSession("c", { redact }, work);',
    startRecording: "rewind.startRecording({ redact }); await work();",
    withRecording: 'await (await import("rewind-otel/testing")).withRecording("t", work, { redact });',
    RewindInstrumentation: "new rewind.RewindInstrumentation({ redact }).enable(); await work();",
  };
  for (const [name, call] of Object.entries(WAYS)) {
    it(`hold when given to ${name}, in earlier calls, arguments and a child process too, and the session replays`, async () => {
      const source = `${ASK} import * as rewind from "rewind-otel"; import { execSync } from "node:child_process";
        const redact = { patterns: ["SSN-\\\\d+"] };
        await ask("Before any rule: SSN-0");
        const work = async () => { await ask("I am SSN-" + 111 * 1001); execSync("node child.mjs"); };
        ${call}`;
      const files = { "child.mjs": `${ASK} await ask("So am I: SSN-" + 222 * 1001);` };
      const agent = agentProject(source, await startProvider(), { files, command: ["node", "agent.mjs", "SSN-1"] });
      expect((await agent.record()).stderr).to.include("Recorded 3 steps");
      expect(allText(`${agent.cwd}/.rewind`))
        .to.include("So am I")
        .and.not.match(/SSN-\d/);
      expect((await agent.rewind("verify", "s")).code).to.equal(0);
      expect((await agent.replay()).stderr).to.include("matched: 3 steps");
    });
  }
});

describe("a redaction rule that the app adds during a recording", () => {
  it("leaves recorded ids whole, and still matches a session that was stored without it", async () => {
    const source = (
      rule,
    ) => `${ASK} import { startRecording } from "rewind-otel"; import { randomUUID } from "node:crypto";
      const id = randomUUID();
      await ask("I am " + id);
      ${rule ? 'startRecording({ redact: { patterns: ["[0-9a-f]{8}-"] } });' : ""}
      await ask("Still " + id);
      console.log(id);`;
    for (const ruleWhenRecording of [true, false]) {
      const agent = agentProject(source(ruleWhenRecording), await startProvider(() => "Hello."));
      const recorded = await agent.record();
      agent.edit(source(true));
      const replayed = await agent.replay();
      expect(replayed.stderr).to.include("matched: 2 steps");
      expect(replayed.stdout).to.equal(recorded.stdout);
    }
  });
});

describe("a scorer module", () => {
  it("gets the same rollout from fork, search and promote", async () => {
    const scorer = `export default (rollout) =>
      Array.isArray(rollout.messages) && rollout.messages.length === 1 && rollout.tokensSpent >= 0 && typeof rollout.sessionId === "string";`;
    const provider = await startProvider();
    const agent = agentProject(`${ASK} await ask("hello");`, provider, { files: { "scorer.mjs": scorer } });
    await agent.record();
    const run = async (...words) => {
      const args = [...words, "--scorer", "scorer.mjs", "--json", "--", "node", "agent.mjs"];
      return JSON.parse((await rewindInProcess(args, { cwd: agent.cwd, env: provider.env })).stdout);
    };
    expect(await run("fork", "s", "0")).to.include({ reachedGoal: true });
    expect((await run("search", "s", "--candidate", "a::", "--max-rollouts", "1")).best).to.include({ score: 1 });
    expect(await run("promote", "s", "--out", "test")).to.include({ passes: true });
  });
});
