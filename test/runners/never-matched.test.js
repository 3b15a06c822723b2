/** Runs that must not look like a success, and what drift says of its cause. */
import fs from "node:fs";
import { expect } from "chai";
import { ASK, agentProject } from "../support/agent.js";
import { project, rewindInProcess, start, writeFiles } from "../support/cli.js";
import { startProvider } from "../support/servers.js";

const AGENT = ["--", "node", "agent.mjs"];

async function run(cwd, env, ...words) {
  const { code, stdout, stderr } = await rewindInProcess([...words, "--json", ...AGENT], { cwd, env });
  return { code, stderr, ...JSON.parse(stdout) };
}

describe("a replay", () => {
  it("of a session that captured nothing is exit code 3, and the session is incomplete", async () => {
    const agent = agentProject('console.log("no call");');
    const recorded = await agent.record();
    expect(recorded.code).to.equal(0);
    expect(recorded.stderr).to.include("captured nothing").and.include("record --proxy");
    expect(await agent.json("doctor", "s")).to.include({ fidelity: "incomplete" });
    const replayed = await run(agent.cwd, {}, "replay", "s");
    expect(replayed).to.include({ code: 3, matched: false, verdict: "empty" });
    expect(replayed.stderr).to.not.include("matched");
  });

  it("that ends with another exit code is neither matched nor exit code 0", async () => {
    const ending = (code) => `${ASK} await ask("Hi"); process.exitCode = ${code};`;
    const agent = agentProject(ending(5), await startProvider());
    await agent.record();
    for (const [now, code, verdict] of [
      [5, 5, "matched"],
      [0, 3, "otherExit"],
      [7, 7, "otherExit"],
    ]) {
      agent.edit(ending(now));
      expect(await run(agent.cwd, {}, "replay", "s")).to.include({ code, verdict, exitCode: now, recordedExitCode: 5 });
    }
  });

  it("stops at a blocked connection, before the agent can take another path", async () => {
    const agent = agentProject(`${ASK} await ask("Hi");`, await startProvider());
    await agent.record();
    agent.edit(`${ASK} import net from "node:net"; await ask("Hi");
      net.connect(9, "127.0.0.1").on("error", () => console.log("fallback"));`);
    expect(await agent.replay()).to.include({ code: 3, stdout: "" });
  });
});

describe("a fork whose edit is never applied", () => {
  it("is exit code 3 with an incomplete child, and a failed rollout in a search", async () => {
    const source = `${ASK} import { wrapTool } from "rewind-otel";
      await ask("Hi"); console.log(await wrapTool("save", async () => "saved")());`;
    const provider = await startProvider();
    const agent = agentProject(source, provider);
    await agent.record();
    for (const edits of [["1"], ["0", "--response", "Fine."]]) {
      const forked = await run(agent.cwd, provider.env, "fork", "s", ...edits, "--system", "Be brief.");
      expect([forked.code, forked.stopped.reason]).to.eql([3, "edit-not-applied"]);
      expect(await agent.json("doctor", forked.id)).to.include({ fidelity: "incomplete" });
    }
    const search = ["search", "s", "--step", "1", "--candidate", "a::Be brief.", "--goal-tool", "save"];
    const searched = await run(agent.cwd, provider.env, ...search, "--max-rollouts", "1");
    expect([searched.code, searched.best]).to.eql([1, null]);
    expect(searched.nodes[0].error).to.include("The edit was never applied");
    expect(provider.requests).to.have.length(1);
  });
});

describe("drift", () => {
  it("names the changed file before the innocent ones, also in a promoted test, and a match mentions them", async () => {
    const notes = (text) => Object.fromEntries([..."abcdef"].map((name) => [`${name}.txt`, text]));
    const source = `${ASK} import fs from "node:fs";
      for (const name of "abcdef") fs.readFileSync(name + ".txt");
      await ask(fs.readFileSync("prompt.md", "utf8"));`;
    const agent = agentProject(source, await startProvider(), { files: { ...notes("old"), "prompt.md": "Be terse." } });
    await agent.record();
    expect((await run(agent.cwd, {}, "promote", "s", "--out", "test")).code).to.equal(0);

    writeFiles(agent.cwd, notes("new"));
    const matched = await agent.replay();
    expect(matched.code).to.equal(0);
    expect(matched.stderr).to.include("This made no difference: the file a.txt has changed");

    agent.edit("Be chatty.", "prompt.md");
    const { drift, stderr } = await run(agent.cwd, {}, "replay", "s");
    expect(drift.inputs[0]).to.eql({ kind: "file", name: "./prompt.md", how: "changed", likely: true });
    expect([drift.inputs.length, drift.inputs[1].likely, drift.moreInputs >= 2]).to.eql([5, false, true]);
    expect(stderr).to.include("Likely cause: the file prompt.md has changed.").and.include("--as-recorded");
    const { stdout } = await start(process.execPath, ["--test", "test/s.test.mjs"], { cwd: agent.cwd }).done;
    expect(stdout).to.include("Likely cause: the file prompt.md").and.include("asRecorded");
  });

  it("shows how a command has changed, and names the step that was left out before it", async () => {
    const running = (code) => `${ASK} import { execSync } from "node:child_process"; ${code}`;
    const agent = agentProject(running('await ask("Hi"); execSync("echo one");'), await startProvider());
    await agent.record();
    agent.edit(running('execSync("echo two");'));
    const { drift, stderr } = await run(agent.cwd, {}, "replay", "s");
    expect([drift.step, drift.next.step]).to.eql([1, 0]);
    expect(stderr).to.include("echo [-one-]{+two+}").and.include("expected next was step 0 (model gpt-4o-mini)");
  });

  it("is put at the step that was due, and names a later one that is more like the call", async () => {
    const story = "A long story. ".repeat(20);
    const agent = agentProject(`${ASK} await ask("One"); await ask("${story}Two");`, await startProvider());
    await agent.record();
    agent.edit(`${ASK} await ask("${story}Three");`);
    const { drift, stderr } = await run(agent.cwd, {}, "replay", "s");
    expect([drift.step, drift.similar.step]).to.eql([0, 1]);
    expect(stderr).to.include("Drift at step 0").and.include("most like step 1");
  });
});

describe("a fork that was made in another checkout", () => {
  it("replays in both, and in a third", async () => {
    const source = `${ASK} import { wrapTool } from "rewind-otel";
      const look = wrapTool("look", async (folder) => "found in " + folder);
      console.log(await ask("I am at " + import.meta.dirname + " in " + process.cwd()));
      console.log(await ask(await look(import.meta.dirname)), await look(import.meta.dirname));`;
    const provider = await startProvider();
    const [first, second, third] = [1, 2, 3].map(() => project({ "agent.mjs": source }));
    const store = { REWIND_STORE: fs.mkdtempSync(`${first}-store`) };
    const live = { ...provider.env, ...store };
    await run(first, live, "record", "--id", "s");
    expect(await run(second, live, "fork", "s", "0", "--id", "child")).to.include({ code: 0, stopped: null });
    for (const cwd of [first, second, third]) {
      const { code, stderr } = await run(cwd, { ...provider.keyless, ...store }, "replay", "child");
      expect(code, stderr).to.equal(0);
    }
  });
});
