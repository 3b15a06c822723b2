import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ASK, agentProject, roundTrip } from "../../support/agent.js";
import { allText, rewindInProcess, start } from "../../support/cli.js";
import { API_KEY, startProvider } from "../../support/servers.js";

const IMPORTS = `import { exec, execFileSync, execSync, fork, spawn } from "node:child_process";
  import { once } from "node:events";
  import fs from "node:fs";
  import { createInterface } from "node:readline";
  import { text } from "node:stream/consumers";
  const sh = (line) => String(execSync(line)).trim();`;

const read = (agent, name) => fs.readFileSync(path.join(agent.cwd, name), "utf8");

describe("a command on replay", () => {
  it("is matched around roots and random names, hides secrets, and drifts without running when it differs", async () => {
    const source = `${IMPORTS} import { randomBytes } from "node:crypto"; import os from "node:os";
      const random = () => randomBytes(16).toString("hex");
      const temporary = os.tmpdir() + "/note-" + random();
      console.log(sh("echo >> ran.log; echo " + temporary + " # " + process.cwd() + " " + process.execPath) === temporary);
      console.log(String(execFileSync("wc", ["-c"], { input: "four" })).trim());
      const log = fs.mkdtempSync(os.tmpdir() + "/agent-") + "/log";
      fs.writeFileSync(log, JSON.stringify({ role: { Path: "/", name: "reader" }, env: process.env }));
      sh("date +%N >> " + log);
      sh("cat " + log + "; rm -r " + log.slice(0, -4));
      const key = process.env.OPENAI_API_KEY;
      sh("echo " + key);
      execSync("echo $CHILD_SECRET", { env: { CHILD_SECRET: "only" + "-the-child" } });
      await text(spawn("sh", ["-c", "printf %.6s $OPENAI_API_KEY; sleep .02; printf $OPENAI_API_KEY | cut -c7-10 | tr -d '\\\\n'; sleep .02; echo $OPENAI_API_KEY | cut -c11-"]).stdout);
      const cat = spawn("cat");
      const lines = createInterface(cat.stdout)[Symbol.asyncIterator]();
      for (const say of ["hello", key, process.cwd()]) {
        const id = random();
        for (const piece of (JSON.stringify({ id, say }) + "\\n").match(/.{1,9}/gs)) cat.stdin.write(piece);
        console.log(JSON.parse((await lines.next()).value).id === id);
      }
      cat.stdin.end("bye");
      await once(cat, "close");`;
    const { agent, stdout } = await roundTrip(source, await startProvider());
    expect(stdout).to.equal("true\n4\ntrue\ntrue\ntrue\n");
    const store = path.join(agent.cwd, ".rewind");
    expect(allText(store))
      .not.to.include(API_KEY.slice(4))
      .and.not.to.match(/23456789|only-the-child/);

    const moved = agentProject(source);
    const elsewhere = await rewindInProcess(["--store", store, "replay", "s", "--", "node", "agent.mjs"], {
      cwd: moved.cwd,
    });
    expect(elsewhere, elsewhere.stderr).to.include({ code: 0, stdout });

    for (const [before, after] of [
      ["ran.log", "other.log"],
      ["four", "five"],
      ["reader", "writer"],
      ["hello", "howdy"],
      ['"bye"', '"by"'],
    ]) {
      agent.edit(source.replace(before, after));
      const drifted = await agent.replay();
      expect(drifted.code, drifted.stderr).to.equal(3);
      expect(drifted.stderr).to.include(after.replaceAll('"', "").replace(".log", ""));
    }
    expect(read(agent, "ran.log")).to.equal("\n");
    expect(fs.readdirSync(agent.cwd)).not.to.include("other.log");
  });

  it("gives the recorded process ids, and signals nothing outside the run", async () => {
    const stranger = start(
      "sh",
      [
        "-c",
        "trap 'echo hit' USR1; echo up; while read line || [ $? -gt 128 ] || [ -z $done ]; do done=$line; echo $line; done",
      ],
      { input: null },
    );
    await stranger.printed("up");
    const source = `${IMPORTS}
      const child = fork("child.mjs");
      const [childPid] = await once(child, "message");
      console.log(process.pid, process.ppid, child.pid, childPid === child.pid, sh("echo " + process.pid + " " + child.pid));
      process.kill(child.pid);
      console.log(await once(child, "exit"), process.kill(${stranger.child.pid}, "SIGUSR1"));
      process.once("SIGUSR2", () => process.exit(0)).kill(process.pid, "SIGUSR2");
      await new Promise(() => setInterval(() => {}, 1e6));`;
    try {
      const files = { "child.mjs": "process.on('message', () => {}).send(process.pid);" };
      const { stdout } = await roundTrip(source, undefined, { files });
      expect(stdout).to.match(/ true .*\n\[ null, 'SIGTERM' \] true\n$/);
      stranger.child.stdin.write("over\n");
      expect((await stranger.printed("over")).stdout.match(/hit/g)).to.have.length(1);
    } finally {
      stranger.child.kill();
    }
  });

  it("cannot be served past the limit on output, and runs again only when asked", async () => {
    const source = `${IMPORTS} console.log(execSync("echo >> ran.log; head -c 17000000 /dev/zero", { maxBuffer: 1e9 }).length);`;
    const agent = agentProject(source);
    const recorded = await agent.record();
    expect(recorded).to.include({ code: 0, stdout: "17000000\n" });
    expect(recorded.stderr).to.include("passed the limit of 16 MiB");
    expect(await agent.replay()).to.include({ code: 3, stdout: "" });
    expect(read(agent, "ran.log")).to.equal("\n");
    expect(await agent.replay(["--run-effects"])).to.include({ code: 0, stdout: "17000000\n" });
  });

  it("is a Node program that the agent uses as a tool, while the agent's own Node runs again", async () => {
    const sub = `${ASK} console.log(await ask("sub"));`;
    const server = `import http from "node:http";
      const server = http.createServer((_, response) => response.end("served")).listen(0, "127.0.0.1", () => console.log(server.address().port));`;
    const source = `${IMPORTS}
      console.log(sh("node test.mjs"), sh("node sub.mjs"), sh("node piped.mjs | cat"));
      for (const child of [spawn("node", ["server.mjs"]), spawn("sh", ["-c", "true; exec node server.mjs"])]) {
        const [port] = await once(child.stdout, "data");
        console.log(await (await fetch("http://127.0.0.1:" + Number(port))).text());
        child.kill();
      }`;
    const files = { "test.mjs": "console.log('fails');", "sub.mjs": sub, "piped.mjs": sub, "server.mjs": server };
    const { agent, stdout } = await roundTrip(source, await startProvider(), { files });
    const { steps } = await agent.json("inspect", "s");
    expect(steps.map(({ kind }) => kind).join(" ")).to.equal("process model process model process http");

    agent.edit("console.log('passes');", "test.mjs");
    agent.edit("throw new Error();", "piped.mjs");
    expect(await agent.replay()).to.include({ code: 0, stdout });
    agent.edit(sub.replace('"sub"', '"new"'), "sub.mjs");
    expect((await agent.replay()).stderr).to.include("[-sub-]{+new+}");
  });
});
