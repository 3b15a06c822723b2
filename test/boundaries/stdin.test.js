import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ASK, agentProject } from "../support/agent.js";
import { allText, startRewind } from "../support/cli.js";
import { API_KEY, startProvider } from "../support/servers.js";

const DIGEST = `
import { hash } from "node:crypto";
import fs from "node:fs";
const report = (data) => console.log(data.length, hash("sha256", data));
`;

const inputsOf = async (agent) => (await agent.json("inspect", "s", "--kind", "input")).steps;

/** Replay gets other input, on a pipe that stays open. */
async function expectReplay(agent, recorded) {
  expect(recorded.code, recorded.stderr).to.equal(0);
  const { child, done } = startRewind(["replay", "s", "--", "node", "agent.mjs"], {
    cwd: agent.cwd,
    input: null,
  });
  child.stdin.write("not this\n");
  const replayed = await done;
  expect(replayed.stderr).to.include("matched");
  expect(replayed.stdout).to.equal(recorded.stdout);
}

/** Records, writing each answer once its cue has been printed. */
async function converse(agent, turns, env) {
  const args = ["record", "--id", "s", "--", "node", "agent.mjs"];
  const { child, printed, done } = startRewind(args, { cwd: agent.cwd, env, input: null });
  for (const [cue, answer] of turns) {
    await printed(cue);
    if (answer === null) child.stdin.end();
    else child.stdin.write(answer);
  }
  return done;
}

describe("piped stdin", () => {
  it("leaves a linked package at its real path when stdin is a pipe, as pnpm needs", async () => {
    const files = { "store/linked/index.mjs": "console.log(import.meta.url);" };
    const agent = agentProject('import "./node_modules/linked/index.mjs";', undefined, { files });
    fs.symlinkSync(`${agent.cwd}/store/linked`, `${agent.cwd}/node_modules/linked`);
    expect((await agent.record()).stdout).to.include("/store/linked/");
  });

  it("makes a step of each line, and replays it only after its prompt and with the lines it came with", async () => {
    const server = await startProvider();
    const source = `${ASK}
      import { execFile } from "node:child_process";
      import readline from "node:readline/promises";
      const rl = readline.createInterface({ input: process.stdin, output: process.stdout });
      rl.on("line", (line) => console.log("unasked", line)).on("close", () => console.log("closed"));
      for (const turn of [1, 2]) {
        console.log(await ask(await rl.question(turn + "> ")));
        await new Promise((resolve) => execFile("sleep", ["0.05"], resolve));
      }
      rl.question("3> ");`;
    const agent = agentProject(source, server);
    const turns = [
      ["1> ", "one\nextra\r\n"],
      ["2> ", "twö\n"],
      ["3> ", null],
    ];
    const recorded = await converse(agent, turns, server.env);
    expect(recorded.stdout).to.include("unasked extra");
    await expectReplay(agent, recorded);
    const previews = (await inputsOf(agent)).map(({ preview }) => preview);
    expect(previews).to.deep.equal(["one", "extra", "twö", "[end of input]"]);

    agent.edit(source.replace("[1, 2]", "[1]").replace('rl.question("3> ")', "rl.close()"));
    expect((await agent.replay()).stderr).to.include("never called input stdin");
  });

  const READERS = {
    "for await":
      "const parts = []; for await (const part of process.stdin) parts.push(part); report(Buffer.concat(parts));",
    readFileSync: "report(fs.readFileSync(0));",
    "readSync, then readFile": `
      const head = Buffer.alloc(8);
      report(head.subarray(2, 2 + fs.readSync(0, head, 2, 5)));
      fs.readFile(0, "latin1", (_, text) => report(text));`,
  };
  for (const [name, reader] of Object.entries(READERS)) {
    it(`replays binary input read by ${name}`, async () => {
      const agent = agentProject(DIGEST + reader);
      const recorded = await agent.record([], { input: randomBytes(200_000) });
      expect(recorded.stdout).to.match(/^(200000|199995) /m);
      await expectReplay(agent, recorded);
    });
  }

  it("keeps a large file in few steps, with no secret split between two of them", async () => {
    const server = await startProvider();
    const source = `let lines = 0;
      process.stdin.setEncoding("utf8").on("data", (text) => (lines += text.split("\\n").length - 1));
      process.stdin.on("end", () => console.log(lines));`;
    const files = { "big.txt": `${"ü\n".repeat(21_843)}${API_KEY}\n${"ü\n".repeat(78_156)}` };
    const agent = agentProject(source, server, { files, command: ["sh", "-c", "node agent.mjs < big.txt"] });
    const recorded = await agent.record();
    expect(recorded.stdout).to.equal("100000\n");
    await expectReplay(agent, recorded);
    expect((await inputsOf(agent)).length).to.be.below(10);
    expect(allText(path.join(agent.cwd, ".rewind")))
      .to.include("REDACTED")
      .and.not.include(API_KEY.slice(-10));
  });

  it("serves a tool that asked the user, without the answer reaching the chat", async () => {
    const agent = agentProject(`
      import readline from "node:readline";
      import { wrapTool } from "rewind-otel";
      const rl = readline.createInterface({ input: process.stdin, output: process.stderr });
      const approve = wrapTool("approve", () => new Promise((resolve) => rl.question("sure? ", resolve)));
      rl.prompt();
      for await (const line of rl) console.log(line, await approve());`);
    const turns = [
      ["> ", "delete\n"],
      ["sure? ", "yes\n"],
      ["delete yes", null],
    ];
    await expectReplay(agent, await converse(agent, turns));
    expect((await inputsOf(agent)).map(({ within }) => within)).to.deep.equal([null, 1, null]);
  });

  it("feeds a child live from its parent, and records one that inherits stdin", async () => {
    const files = { "child.mjs": "console.log(String(await process.stdin.toArray()));" };
    const source = `import { execFileSync } from "node:child_process";
      console.log(execFileSync("node", ["child.mjs"], { input: "from the parent", encoding: "utf8" }));
      execFileSync("node", ["child.mjs"], { stdio: "inherit" });`;
    const agent = agentProject(source, undefined, { files });
    await expectReplay(agent, await agent.record([], { input: "from outside" }));
    expect((await inputsOf(agent)).map(({ preview }) => preview)).to.deep.equal(["from outside", "[end of input]"]);
  });

  it("neither consumes stdin nor waits for it when the agent does not read it", async () => {
    const command = ["sh", "-c", "node agent.mjs; head -n 1"];
    const agent = agentProject('import { stdin } from "node:process"; console.log(stdin.isTTY);', undefined, {
      command,
    });
    const { child, done } = startRewind(["record", "--id", "s", "--", ...command], { cwd: agent.cwd, input: null });
    child.stdin.write("untouched\n");
    expect((await done).stdout).to.equal("undefined\nuntouched\n");
    expect(await inputsOf(agent)).to.deep.equal([]);

    agent.edit("await process.stdin.toArray();");
    expect((await agent.replay([], { input: "live" })).code).to.equal(3);
  });
});
