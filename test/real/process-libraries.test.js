import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { agentProject } from "../support/agent.js";
import { start } from "../support/cli.js";
import { installNode, installPackage } from "./support/install.js";

const PACKAGES = ["execa@9", "zx@8", "simple-git@3", "shelljs@0.10", "tree-kill@1", "@lydell/node-pty@1.1.0"];

const PROGRAM = String.raw`
import { spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import pty from "@lydell/node-pty";
import { execa, execaSync } from "execa";
import shell from "shelljs";
import { simpleGit } from "simple-git";
import treeKill from "tree-kill";
import { $ } from "zx";
const show = (...values) => console.log(JSON.stringify(values));

show((await execa("sh", ["-c", "echo >> ran.log; cat"], { input: "in" })).stdout, execaSync("echo", ["sync"]).stdout);
show((await execa("seq", ["3"]).pipe("sort", ["-r"])).stdout);
show((await execa("sleep", ["30"], { timeout: 50, reject: false })).timedOut, (await execa("no-such", { reject: false })).code);
for await (const line of execa("seq", ["2"])) show(line);
show((await $(["echo >> ran.log; echo zx"]).pipe($(["tr a-z A-Z"]))).stdout, (await $({ nothrow: true })(["exit 3"])).exitCode);
show(shell.exec("echo >> ran.log; echo shelljs", { silent: true }).stdout);
await simpleGit().init();
show((await simpleGit().status()).not_added.includes("agent.mjs"));

const tree = spawn("sh", ["-c", "sleep 30 & echo up; wait"]);
await once(tree.stdout, "data");
show((await Promise.all([once(tree, "close"), promisify(treeKill)(tree.pid)]))[0].length);

async function inTerminal(script, onPrompt) {
  const terminal = pty.spawn("sh", ["-c", "echo >> ran.log; " + script], { cols: 40, rows: 10 });
  let screen = "";
  terminal.onData((data) => (screen += data).endsWith("? ") && onPrompt(terminal));
  show(await new Promise((resolve) => terminal.onExit(resolve)), screen);
}
await inTerminal("test -t 1 && printf 'name? '; read name; echo hello $name; stty size; exit 5", (terminal) => {
  terminal.resize(50, 12);
  terminal.write("you\r");
});
await inTerminal("printf 'stop? '; exec sleep 30", (terminal) => terminal.kill());
process.execve?.("/bin/sh", ["sh", "-c", "echo >> ran.log; echo replaced"]);
`;

describe("libraries that start commands", () => {
  it("behave as without us when recorded, and run nothing on replay", async () => {
    const node24 = await installNode();
    const folders = await Promise.all(PACKAGES.map((spec) => installPackage(spec, node24)));
    for (const node of [process.execPath, node24]) {
      const agent = agentProject(PROGRAM, undefined, { command: [node, "agent.mjs"] });
      fs.mkdirSync(path.join(agent.cwd, "node_modules/@lydell"));
      for (const [index, spec] of PACKAGES.entries()) {
        const name = `node_modules/${spec.replace(/@[\d.]+$/, "")}`;
        fs.symlinkSync(path.join(folders[index], name), path.join(agent.cwd, name));
      }
      const log = path.join(agent.cwd, "ran.log");
      const plain = await start(node, ["agent.mjs"], { cwd: agent.cwd }).done;
      expect(plain.stdout, plain.stderr).to.include("hello you\\r\\n12 50");
      const ran = fs.readFileSync(log, "utf8");
      fs.rmSync(log);

      for (const run of [agent.record, agent.replay, agent.replay]) {
        const result = await run();
        expect(result, result.stderr).to.include({ code: 0, stdout: plain.stdout });
        expect(fs.readFileSync(log, "utf8")).to.equal(ran);
      }
    }
  });
});
