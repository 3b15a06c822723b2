import { expect } from "chai";
import { ASK, roundTrip } from "../support/agent.js";
import { startProvider } from "../support/servers.js";

const CHILD = `${ASK} console.log(await ask("same"), Math.random());`;

describe("child processes and workers", () => {
  it("each replay their own calls, however they were started", async () => {
    const { agent, stdout } = await roundTrip(
      `import { execFile, execSync, fork } from "node:child_process";
      import { promisify } from "node:util";
      const { OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
      const run = (options) => promisify(execFile)(process.execPath, ["child.mjs"], options).then(({ stdout }) => stdout);
      console.log((await Promise.all([run(), run(), run({ env: { OPENAI_BASE_URL, OPENAI_API_KEY } })])).join("") + execSync("node child.mjs"));
      fork("child.mjs");`,
      await startProvider(),
      { files: { "child.mjs": CHILD } },
    );
    expect(new Set(stdout.match(/You said same .*/g)).size).to.equal(5);
    expect((await agent.json("inspect", "s")).steps).to.have.length(5);

    agent.edit(CHILD.replace("same", "other"), "child.mjs");
    const drifted = await agent.replay();
    expect(drifted.code, drifted.stderr).to.equal(3);
    expect(drifted.stderr).to.include("[-same-]{+other+}");
  });

  it("replay in workers, from a file or from text, even when terminated", async () => {
    const worker = `${ASK} import { parentPort } from "node:worker_threads";
      parentPort.on("message", () => {}); parentPort.postMessage([await ask("same"), Math.random()]);`;
    const { agent, stdout } = await roundTrip(
      `import { Worker } from "node:worker_threads";
      import { once } from "node:events";
      const text = 'fetch(process.env.SERVER_URL).then((r) => require("node:worker_threads").parentPort.postMessage([r.status, Math.random()]))';
      const workers = [new Worker("./worker.mjs"), new Worker("./worker.mjs"), new Worker(text, { eval: true })];
      console.log(JSON.stringify(await Promise.all(workers.map((one) => once(one, "message").finally(() => one.terminate())))));`,
      await startProvider(),
      { files: { "worker.mjs": worker } },
    );
    expect(new Set(stdout.match(/You said same \(\w+\)/g)).size).to.equal(2);
    expect((await agent.json("inspect", "s")).sealed).to.equal(true);
    agent.edit(worker.replace("same", "other"), "worker.mjs");
    expect(await agent.replay()).to.include({ code: 3, stdout: "" });
  });

  it("wait on replay for the signal that their parent sends", async () => {
    const { stdout } = await roundTrip(
      `${ASK} import { fork } from "node:child_process";
      import { once } from "node:events";
      const child = fork("child.mjs");
      await once(child, "message");
      console.log(await ask("parent"));
      child.kill();
      console.log(await once(child, "exit"));`,
      await startProvider(),
      { files: { "child.mjs": `${CHILD} setInterval(() => {}, 1e6); process.send("ready");` } },
    );
    expect(stdout).to.include("SIGTERM");
  });
});
