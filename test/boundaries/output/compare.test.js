import { expect } from "chai";
import { ASK, agentProject } from "../../support/agent.js";
import { allText, rewindInProcess } from "../../support/cli.js";
import { API_KEY, startProvider } from "../../support/servers.js";

const driftOf = async (agent, flags = []) => {
  const { code, stdout, stderr } = await agent.replay([...flags, "--json"]);
  return { code, stderr, ...JSON.parse(stdout) };
};

describe("the output of a replay", () => {
  it("must hold each recorded line in order, and may hold more", async () => {
    const printing = (code) => `${ASK} const answer = await ask("Decide"); ${code}`;
    const RECORDED = 'console.log("first"); console.log("Verdict:", answer); console.error("day 2024-01-01");';
    const agent = agentProject(printing(RECORDED), await startProvider(() => "approve"));
    await agent.record();

    agent.edit(printing(`console.log("debug"); ${RECORDED.replace("; ", '; console.log("first"); ')}`));
    expect(await driftOf(agent)).to.include({ code: 0, matched: true });

    agent.edit(printing(`console.log("debug"); ${RECORDED.replace("answer", '"deny"')}`));
    const changed = await driftOf(agent);
    expect(changed).to.include({ code: 3, matched: false });
    expect(changed.drift).to.deep.include({
      reason: "output",
      count: 1,
      difference: { path: "stdout", expected: "Verdict: approve", actual: "Verdict: deny" },
    });
    expect(changed.stderr).to.include("Verdict: [-approve-]{+deny+}").and.include("--ignore-output");
    expect((await agent.replay(["--ignore-output"])).code).to.equal(0);

    const live = await driftOf(agent, ["--drift", "live", "--id", "new"]);
    expect(live).to.include({ code: 0, id: "new", tokensSpent: 0 });
    const child = await rewindInProcess(["replay", "new", "--", "node", "agent.mjs"], { cwd: agent.cwd });
    expect(child.stderr).to.include("matched: 1 step");

    agent.edit(printing('console.log("Verdict:", answer); console.log("first"); console.error("day 2025-02-02");'));
    expect((await driftOf(agent)).drift.count).to.equal(2);
    agent.edit(printing(RECORDED.replace("2024", "2025")));
    const { difference } = (await driftOf(agent)).drift;
    expect(difference.path).to.equal("stderr");
    expect((await agent.replay([difference.hint.flag, difference.hint.value])).code).to.equal(0);
  });

  it("is watched on every way out of the agent's processes, with no secret kept", async () => {
    const source = (word) => `${ASK} import fs from "node:fs"; import { once } from "node:events";
      import { Worker } from "node:worker_threads"; import { fork } from "node:child_process";
      await ask("Hi");
      const logged = new Int32Array(new SharedArrayBuffer(4));
      const key = process.env.OPENAI_API_KEY;
      for (const letter of "key " + key + "\\n") process.stdout.write(letter);
      fs.writeSync(1, "sync ${word}\\n");
      fs.writeFileSync(2, "file ${word}\\n");
      await new Promise((done) => fs.write(1, Buffer.from("..later ${word}\\n"), 2, done));
      await once(new Worker('console.log("worker ${word}"); require("fs").writeSync(1, "direct ${word}\\\\n")', { eval: true }), "exit");
      await once(fork("child.mjs", [], { env: { ...process.env, WORD: "${word}" } }), "exit");
      const logger = new Worker('require("fs").writeSync(1, "logger ${word}\\\\n"); require("worker_threads").workerData[0] = 1; setInterval(() => {}, 1000)', { eval: true, workerData: logged });
      while (!Atomics.load(logged, 0));
      logger.unref();
      process.on("exit", () => process.stdout.write(Buffer.from("last ${word}").toString("hex"), "hex"));`;
    const files = { "child.mjs": `${ASK} await ask("Child"); console.log("child", process.env.WORD);` };
    const agent = agentProject(source("one"), await startProvider(), { files });
    expect((await agent.record()).stdout).to.include(`key ${API_KEY}\nsync one\nlater one\n`);
    expect(allText(`${agent.cwd}/.rewind`))
      .to.include("key __REDACTED_")
      .and.not.include(API_KEY.slice(-10));
    expect(await driftOf(agent)).to.include({ code: 0, matched: true });
    agent.edit(source("two"));
    expect((await driftOf(agent)).drift).to.include({ reason: "output", count: 8 });
  });

  it("is not held to what differs between two runs that do the same", async () => {
    const source = `${ASK} import { wrapTool } from "rewind-otel"; import http from "node:http"; import { once } from "node:events";
      import { styleText } from "node:util"; import { spawn } from "node:child_process"; import test from "node:test";
      console.time("took");
      console.log(styleText("green", await ask("Hi")), process.pid, process.cwd(), import.meta.url);
      console.log(JSON.stringify({ pid: process.pid, stack: new Error("logged").stack }));
      console.error(new Error("shown", { cause: new Error("why") }));
      process.emitWarning("careful");
      console.log("key:", process.env.OPENAI_API_KEY.slice(0, 4) + "…" + process.env.OPENAI_API_KEY.slice(-4));
      const server = http.createServer().listen(0, "127.0.0.1");
      await once(server, "listening");
      console.log("http://localhost:" + server.address().port, "on port", server.address().port);
      server.close();

      let progress;
      new Promise((resolve) => (progress = resolve)).then(console.log);
      process.stdout.write("Looking… ");
      await wrapTool("look", async () => {
        console.log("inside");
        await once(spawn(process.execPath, ["-p", "'tool child'"], { stdio: "inherit" }), "exit");
      })();
      console.log("done");
      await wrapTool("report", async () => { progress("half way"); await new Promise(setImmediate); })();
      await once(spawn(process.execPath, ["helper.mjs"]), "exit");
      console.timeEnd("took");
      test("a test", () => {});`;
    const files = { "helper.mjs": `${ASK} await ask("Helper"); console.log("to my parent", process.pid * 7);` };
    const agent = agentProject(source, await startProvider(), { files });
    const recorded = await agent.record([], { env: { FORCE_COLOR: "1" } });
    expect(recorded.stdout).to.include("\x1b[32m").and.include("half way").and.include("tool child");
    agent.edit(`// The lines have moved.\n\n${source}`);
    const { code, stderr } = await agent.replay([], { env: { FORCE_COLOR: "0" } });
    expect(code, stderr).to.equal(0);
  });

  it("is recorded up to a limit, and the session says so", async () => {
    const source = `${ASK} await ask("Hi"); for (let n = 0; n < 4500; n++) console.error("x".repeat(1000));`;
    const agent = agentProject(source, await startProvider());
    const said = "The end of stderr was not recorded, and is not compared: it is longer than 4 MB.";
    expect((await agent.record()).stderr.slice(-500)).to.include(said);
    expect((await agent.replay()).stderr.slice(-500))
      .to.include(said)
      .and.include("matched");
  });
});
