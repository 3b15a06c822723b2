import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ASK, agentProject } from "../../support/agent.js";
import { rewindInProcess } from "../../support/cli.js";
import { MCP_CLIENT, MCP_SERVER } from "../../support/mcp-server.js";
import { startProvider } from "../../support/servers.js";

const forkOf =
  (agent, server) =>
  (...args) =>
    rewindInProcess(["fork", "s", ...args, "--", "node", "agent.mjs"], { cwd: agent.cwd, env: server.env });

describe("a command in a fork", () => {
  it("can be given another answer, and a new one follows the policy and runs only in the workspace", async () => {
    const server = await startProvider();
    const source = `${ASK} import { spawn, spawnSync } from "node:child_process";
      import fs from "node:fs"; import os from "node:os"; import { text } from "node:stream/consumers";
      const sh = (line) => { const { status, stdout, stderr } = spawnSync("sh", ["-c", line]); return status + " " + stdout + stderr; };
      console.log(sh("echo first | tee first.txt; node inner.mjs > /dev/null"));
      if ((await ask("What now?")).includes("new")) {
        const folder = fs.mkdtempSync(os.tmpdir() + "/agent-");
        fs.writeFileSync(folder + "/in", "from the agent\\n");
        console.log(sh("cat first.txt " + folder + "/in; echo back > " + folder + "/out; touch " + process.cwd() + "/new.txt; pwd"));
        const shell = spawn("sh");
        shell.stdin.end("ls " + process.cwd() + "/new.txt");
        console.log(await text(shell.stdout), fs.existsSync(folder + "/out") && fs.readFileSync(folder + "/out", "utf8"));
      }`;
    const agent = agentProject(source, server, { files: { "inner.mjs": `${ASK} await ask("inner");` } });
    await agent.record();
    const fork = forkOf(agent, server);

    const edited = await fork("0", "--tool-result", '{"stdout":"made up","exitCode":7}');
    expect(edited, edited.stderr).to.include({ code: 0, stdout: "7 made up\n" });
    expect(await fork("1", "--response", "new")).to.include({ code: 2 });
    expect(await fork("2", "--response", "new")).to.include({ code: 3 });
    expect((await fork("2", "--response", "new", "--tool-miss", "stub")).stdout).to.include(
      "1 This command was not run.",
    );

    const live = await fork("2", "--response", "new", "--tool-miss", "live", "--id", "child");
    const stdout = `0 first\n\n0 first\nfrom the agent\n${agent.cwd}\n\n${agent.cwd}/new.txt\n back\n\n`;
    expect(live, live.stderr).to.include({ code: 0, stdout });
    const replayed = await agent.rewind("replay", "child", "--", "node", "agent.mjs");
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout });
    expect((await agent.json("inspect", "child")).steps.map(({ kind }) => kind).join(" ")).to.equal(
      "process model model process process",
    );
    expect(fs.existsSync(path.join(agent.cwd, "new.txt"))).to.equal(false);
  });

  it("works in the workspace also when it names the project by the home folder", async () => {
    const server = await startProvider();
    const source = `${ASK} import { execSync } from "node:child_process"; import fs from "node:fs";
      execSync("touch old");
      if ((await ask("What now?")).includes("new")) execSync('cd ~/project && touch a "$HOME/project/b"');
      console.log(fs.existsSync("a"), fs.existsSync("b"));`;
    const agent = agentProject(source, server);
    const env = { ...server.env, HOME: path.dirname(agent.cwd) };
    await agent.record([], { env });
    const forked = await forkOf(agent, { env })("1", "--response", "new", "--tool-miss", "live");
    expect(forked, forked.stderr).to.include({ code: 0, stdout: "true true\n" });
    expect(fs.readdirSync(agent.cwd)).to.not.include("a").and.not.include("b");
  });

  it("is a new one when the agent gives it another script, in a temporary file or as its input", async () => {
    const server = await startProvider();
    const source = `${ASK} import { execSync, spawn } from "node:child_process";
      import fs from "node:fs"; import os from "node:os"; import { text } from "node:stream/consumers";
      const script = "echo " + (await ask("Write a script.")).slice(0, 3);
      const file = fs.mkdtempSync(os.tmpdir() + "/agent-") + "/script.sh";
      fs.writeFileSync(file, script);
      const shell = spawn("sh");
      shell.stdin.end(script);
      process.stdout.write(await text(shell.stdout) + execSync("sh " + file));
      fs.rmSync(file);`;
    const agent = agentProject(source, server);
    expect((await agent.record()).stdout).to.equal("You\nYou\n");
    const forked = await forkOf(agent, server)("0", "--response", "new", "--tool-miss", "live");
    expect(forked, forked.stderr).to.include({ code: 0, stdout: "new\nnew\n" });
    agent.edit(source.replace("(file, script)", '(file, script + " more")'));
    expect((await agent.replay()).stderr).to.match(/Drift at step 2.*\{\+ ?more\+\}/s);
  });

  it("may be a new MCP server, which gets a number of its own and is heard from its first message", async () => {
    const server = await startProvider();
    const source = `${ASK}${MCP_CLIENT} import { spawn } from "node:child_process"; import { once } from "node:events";
      await connect("node", "server.mjs");
      if ((await ask("What now?")).includes("new")) {
        const child = spawn("node", ["greeter.mjs"]);
        child.stdin.write(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: "2025-06-18" } }) + "\\n");
        console.log(JSON.parse((await once(child.stdout, "data"))[0]).method);
        child.kill();
      }
      await client.close();`;
    const greeter = `process.stdin.on("data", () => console.log('{"jsonrpc":"2.0","method":"notifications/hello"}'));`;
    const agent = agentProject(source, server, { files: { "server.mjs": MCP_SERVER, "greeter.mjs": greeter } });
    await agent.record();
    const { step } = (await agent.json("inspect", "s")).steps.find(({ kind }) => kind === "model");
    const forked = await forkOf(agent, server)(step, "--response", "new", "--tool-miss", "live", "--id", "child");
    expect(forked.stdout, forked.stderr).to.include("notifications/hello\n");
    expect((await agent.json("inspect", "child")).steps.map(({ name }) => name)).to.include("mcp:server-2");
    expect((await agent.rewind("replay", "child", "--", "node", "agent.mjs")).stdout).to.equal(forked.stdout);
  });
});
