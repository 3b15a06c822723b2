import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { agentProject } from "../../support/agent.js";
import { allText, project, rewindInProcess, tempDir, writeFiles } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";
import { snapshot } from "../../support/tree.js";

const HEAD = `
import { execSync, execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
const read = (file) => fs.readFileSync(file, "utf8");
const ask = async (content) => {
  const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
  return (await response.json()).choices[0].message.content;
};
`;

async function record(source, files, options) {
  const provider = await startProvider();
  const agent = agentProject(HEAD + source, provider, { files });
  const recorded = await agent.record([], options);
  expect(recorded.code, recorded.stderr).to.equal(0);
  const at = (name) => path.join(agent.cwd, name);
  const replays = async (flags, replayOptions) => {
    const before = snapshot(agent.cwd);
    const replayed = await agent.replay(flags, replayOptions);
    expect(replayed.code, replayed.stderr).to.equal(0);
    expect(replayed.stdout).to.equal(recorded.stdout);
    expect(snapshot(agent.cwd)).to.deep.equal(before);
    return replayed;
  };
  const drifts = async (cause, replayOptions) => {
    const { code, stderr } = await agent.replay([], replayOptions);
    expect(code, stderr).to.equal(3);
    expect(stderr).to.include(cause);
  };
  return { agent, provider, recorded, at, replays, drifts };
}

describe("files", () => {
  it("serves a file that was only read when it is missing, and names it when it was edited", async () => {
    const { agent, at, replays, drifts } = await record(
      `const rules = fs.existsSync("RULES.md") ? read("RULES.md") : "";
      const parts = fs.readdirSync("prompts").map((name) => read("prompts/" + name));
      console.log(await ask([rules, ...parts, ...fs.readdirSync("inbox")].join("|")));`,
      { "prompts/a.md": "Be terse.", "prompts/b.md": "Be kind.", "inbox/1.txt": "" },
    );
    agent.edit("", "inbox/2.txt");
    await replays();
    for (const name of ["prompts/a.md", "prompts/c.md", "RULES.md"]) {
      agent.edit("Be chatty.", name);
      await drifts(name);
      await replays(["--as-recorded"]);
      fs.rmSync(at(name));
    }
    for (const folder of ["prompts", "inbox"]) fs.rmSync(at(folder), { recursive: true });
    await replays();
  });

  it("serves what the run itself changed, whoever changed it and whether or not the agent looked again", async () => {
    const start = { "memory.json": "[]", "gone.txt": "old", "edited.txt": "one", "ledger.txt": "earlier customer\n" };
    const { agent, recorded, replays } = await record(
      `const seen = [read("memory.json"), read("edited.txt"), fs.existsSync("made.txt")];
      fs.writeFileSync("memory.json", "[1]");
      fs.appendFileSync("ledger.txt", "refund\\n");
      execSync("echo two > edited.txt; echo $$ > made.txt; echo $$ > out.txt; rm gone.txt");
      console.log(await ask([...seen, read("out.txt"), fs.existsSync("gone.txt"), fs.statSync("ledger.txt").size].join()));`,
      start,
    );
    expect(recorded.stdout).to.match(/\[\],one,false,\d+\n,false,24/);
    agent.edit("later work", "out.txt");
    await replays();
    writeFiles(agent.cwd, start);
    await replays();
  });

  // File calls that run side by side come in another order on replay. Here an edit of the agent changes the order.
  describe("when a recorded state is out of step with the agent's own writes", () => {
    const LIST = `await ask("Hi"); const list = () => fs.readdirSync("state").join();\n`;
    const MAKE = `fs.mkdirSync("state/a/b", { recursive: true });`;
    const USE = `fs.appendFileSync("state/a/b/log", "kept"); console.log(read("state/a/b/log"));`;
    const replaysAs = async (recorded, replayed) => {
      const { agent, replays } = await record(LIST + recorded, { "state/old": "" });
      agent.edit(HEAD + LIST + replayed);
      await replays();
    };

    it("keeps a folder that was made after a listing which is served late", async () => {
      const program = (looks, between) => `list(); fs.writeFileSync("state/new", ""); ${looks} list(); ${between}
        ${MAKE} const child = exec("true"); ${looks} list(); ${USE} await new Promise((end) => child.on("close", end));`;
      const head = `import { exec } from "node:child_process";`;
      for (const between of ["", `await ask("Go on");`])
        await replaysAs(head + program(`fs.existsSync("state");`.repeat(2), between), head + program("", between));
    });

    it("keeps a folder that is made before a listing which came first", async () => {
      await replaysAs(`list(); ${MAKE} ${USE}`, `${MAKE} list(); ${USE}`);
    });

    it("keeps a folder whose making is under way", async () => {
      const begin = `const made = fs.promises.mkdir("state/a");`;
      const pause = `Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);`;
      const use = `await made; fs.mkdirSync("state/a/b"); ${USE}`;
      await replaysAs(`list(); ${begin} ${use}`, `${begin} ${pause} list(); ${use}`);
    });

    it("keeps a folder that is made before the look which found it missing", async () => {
      const look = `fs.mkdirSync("state/a", { recursive: true }); fs.existsSync("state/a/b");`;
      const make = `fs.mkdirSync("state/a/b/c", { recursive: true });`;
      await replaysAs(`${look} ${make} ${USE}`, `${make} ${look} ${USE}`);
    });

    it("does not bring back a file that was removed after a listing which is served late", async () => {
      const program = (looks) => `list(); fs.writeFileSync("state/new", ""); ${looks} list();
        fs.rmSync("state/old"); ${looks} console.log(list());`;
      await replaysAs(program(`fs.existsSync("state");`.repeat(2)), program(""));
    });

    it("still takes away a folder that a command removed", async () => {
      const program = `${MAKE} execSync("rm -r state/a"); console.log(list());
        const child = (await import("node:child_process")).exec("read go; rm -r state/a");
        ${MAKE} child.stdin.end("\\n"); await new Promise((end) => child.on("close", end));
        console.log(fs.existsSync("state/a"));`;
      await replaysAs(program, program);
    });
  });

  it("serves what a Node script wrote, when that script is a command and does not run again", async () => {
    const { at, replays, recorded } = await record(
      `execFileSync(process.execPath, ["generate.cjs"]);
      console.log(read("out.txt"));`,
      { "generate.cjs": 'require("fs").writeFileSync("out.txt", "made by " + process.pid);' },
    );
    expect(recorded.stdout).to.include("made by");
    fs.rmSync(at("out.txt"));
    await replays();
  });

  it("gives back what edited code writes, in the same process and in a child, and says that it differs", async () => {
    const source = (word) => `
      fs.appendFileSync("log.txt", "${word}");
      fs.writeFileSync("task.txt", "${word}");
      console.log(await ask("go"));
      if (process.argv[2] !== "quiet") execFileSync(process.execPath, ["child.mjs"], { stdio: "inherit" });`;
    const files = { "log.txt": "before ", "child.mjs": `${HEAD} console.log(await ask(read("task.txt")));` };
    const { agent, replays, drifts } = await record(`${source("one")} console.log(read("log.txt"));`, files);
    expect((await replays()).stderr).to.not.include("warning");
    agent.edit(`${HEAD + source("two")} console.log(read("log.txt"));`);
    await drifts("two");
    agent.edit(
      `${HEAD + source("one")} console.log(read("log.txt")); fs.writeFileSync("task.txt", "x"); fs.writeFileSync("new.txt", "x");`,
    );
    expect((await replays()).stderr).to.include("did not write what it wrote when recording: ./task.txt, ./new.txt");
  });

  it("changes nothing through a link, a descriptor for reading or a folder that is moved", async () => {
    const outside = tempDir();
    const { agent, replays } = await record(`console.log(await ask("go"));`, {
      "tree/deep/file": "kept",
      "node_modules/installed.txt": "",
    });
    writeFiles(outside, { "real.txt": "real" });
    fs.symlinkSync(outside, path.join(agent.cwd, "tree/out"));
    const before = snapshot(outside);
    agent.edit(`${HEAD} console.log(await ask("go"));
      fs.symlinkSync(${JSON.stringify(outside)}, "absolute");
      fs.symlinkSync("../".repeat(30) + ${JSON.stringify(outside)}, "relative");
      fs.renameSync("tree", "moved");
      for (const link of ["absolute", "relative", "moved/out"]) fs.appendFileSync(link + "/real.txt", "!");
      fs.cpSync("moved/deep", "absolute", { recursive: true, dereference: true });
      fs.linkSync("absolute/real.txt", "hard");
      fs.fchmodSync(fs.openSync("node_modules/installed.txt", "r"), 0o777);
      fs.rmSync("absolute/file");
      if (read(${JSON.stringify(`${outside}/real.txt`)}) !== "real!!!" || read("moved/deep/file") !== "kept") process.exit(9);`);
    const { mode } = fs.statSync(path.join(agent.cwd, "node_modules/installed.txt"));
    await replays();
    expect(snapshot(outside)).to.deep.equal(before);
    expect(fs.statSync(path.join(agent.cwd, "node_modules/installed.txt")).mode).to.equal(mode);
  });

  it("does not read a named pipe on replay, and says so when recording", async () => {
    const { recorded, drifts } = await record(
      `execSync("mkfifo pipe");
      const reading = fs.promises.readFile("pipe", "utf8");
      await fs.promises.writeFile("pipe", "hello");
      console.log(await reading);`,
    );
    expect(recorded.stdout).to.equal("hello\n");
    expect(recorded.stderr).to.include("pipes and devices are not recorded");
    await drifts("stopped before reading pipe");
  });

  it("repeats an error that the state of the files does not explain", async () => {
    const { recorded, replays } = await record(
      `const error = await fs.promises.writeFile("/dev/full", "x").catch((error) => error);
      console.log(await ask(error.code + " " + error.message));`,
    );
    expect(recorded.stdout).to.include("ENOSPC");
    await replays();
  });

  it("serves JSON that is required, a tool's file, glob and a socket's folder, and can clone the environment [both Nodes]", async () => {
    const { agent, replays } = await record(
      `import { once } from "node:events";
      import { createRequire } from "node:module";
      import net from "node:net";
      import { Worker } from "node:worker_threads";
      import { wrapTool } from "rewind-otel";
      const memory = createRequire(import.meta.url)("./memory.json");
      fs.writeFileSync("memory.json", JSON.stringify([...memory, 1]));
      await wrapTool("save", async () => fs.writeFileSync("saved.txt", String(process.hrtime.bigint())))();
      const socket = path.join(fs.mkdtempSync(path.join(os.tmpdir(), "agent-")), "socket");
      const server = net.createServer((client) => client.end("local")).listen(socket);
      await once(server, "listening");
      const heard = await net.connect(socket).toArray();
      server.close();
      fs.rmSync(path.dirname(socket), { recursive: true });
      const worker = new Worker("const w = require('worker_threads'); w.parentPort.postMessage(w.workerData.env.PATH)", { eval: true, workerData: { env: process.env } });
      const cloned = (await once(worker, "message"))[0] === structuredClone(process.env).PATH;
      console.log(await ask([memory, read("saved.txt"), heard, cloned, fs.globSync?.("*.txt")].join()));`,
      { "memory.json": "[]" },
    );
    agent.edit("later", "saved.txt");
    agent.edit("later", "other.txt");
    expect((await replays()).stdout).to.include("local,true");
  });

  it("never runs code from the session, although the agent has read it as a file [both Nodes]", async () => {
    const { agent } = await record(`await ask(read("lib.mjs")); await import("./lib.mjs");`, { "lib.mjs": "// old" });
    agent.edit("console.log('today')", "lib.mjs");
    const replayed = await agent.replay(["--as-recorded"]);
    expect([replayed.code, replayed.stdout], replayed.stderr).to.deep.equal([0, "today\n"]);
  });

  it("loads code that the run wrote [both Nodes]", async () => {
    const { at, recorded, replays } = await record(
      `import { createRequire } from "node:module";
      const answer = JSON.stringify(await ask("go"));
      fs.mkdirSync("made");
      fs.writeFileSync("made/a.mjs", "export default " + answer);
      fs.writeFileSync("made/b.js", "module.exports = " + answer);
      fs.writeFileSync("made/package.json", "{}");
      fs.renameSync("made/b.js", "made/b.cjs");
      console.log((await import("./made/a.mjs")).default, createRequire(import.meta.url)("./made/b.cjs"));`,
    );
    expect(recorded.stdout).to.match(/go.* .*go/);
    fs.writeFileSync(at("made/a.mjs"), "export default 'stale'");
    await replays();
    fs.rmSync(at("made"), { recursive: true });
    await replays();
  });

  it("replays in another checkout with another home, and loads that checkout's code [both Nodes]", async () => {
    const home = tempDir();
    writeFiles(home, { ".agent/settings.json": '{"tone":"dry"}' });
    const files = { "calc.js": "a - b", "plugin.mjs": "export default 'old'" };
    const { agent, provider, recorded } = await record(
      `import { hash } from "node:crypto";
      const settings = path.join(os.homedir(), ".agent/settings.json");
      await ask([process.cwd(), hash("sha1", process.cwd() + process.env.HOME), path.relative(".", settings), import.meta.dirname, settings, read(settings)].join(" "));
      const named = (await ask(path.resolve("calc.js"))).match(/\\/\\S+calc.js/)[0];
      fs.writeFileSync(named, "a + b");
      console.log(read("calc.js"), fs.realpathSync("calc.js") === named);
      if ((await import(path.resolve("plugin.mjs"))).default === "new") console.log("this checkout");`,
      files,
      { env: { HOME: home } },
    );
    const other = project({
      ...files,
      "agent.mjs": fs.readFileSync(path.join(agent.cwd, "agent.mjs"), "utf8"),
      "plugin.mjs": "export default 'new'",
    });
    const env = { ...provider.keyless, HOME: tempDir() };
    const before = [agent.cwd, other, env.HOME].map((folder) => snapshot(folder));
    const args = ["replay", path.join(agent.cwd, ".rewind/s"), "--", "node", "agent.mjs"];
    const replayed = await rewindInProcess(args, { cwd: other, env });
    expect(replayed.code, replayed.stderr).to.equal(0);
    expect(replayed.stdout).to.equal(`${recorded.stdout}this checkout\n`);
    expect([agent.cwd, other, env.HOME].map((folder) => snapshot(folder))).to.deep.equal(before);
  });

  it("runs on past the limit for a file, says what the session lacks, and does not make the file up", async () => {
    const { agent, at, recorded, replays, drifts } = await record(
      `console.log(await ask(read("big.txt").slice(-3)));`,
      {
        "big.txt": `${"x".repeat(8 * 1024 * 1024)}end`,
      },
    );
    expect(recorded.stderr).to.include("big.txt");
    expect((await agent.json("inspect", "s")).fidelity).to.equal("incomplete");
    await replays();
    fs.rmSync(at("big.txt"));
    await drifts("lacks the content of ./big.txt");
  });

  it("stores no key that a search prints, or that the agent reads through a link or from a backup", async () => {
    const keys = ["found-by-a-search-1", "behind-a-link-12345", "in-a-backup-1234567"];
    const { at } = await record(
      `execSync("grep -rh STRIPE apps; ln -s ../blob settings/auth.json");
      read("settings/auth.json"), read("settings/auth.json.bak");`,
      {
        "apps/web/.env.local": `STRIPE=${keys[0]}\n`,
        blob: JSON.stringify({ local: keys[1] }),
        "settings/auth.json.bak": JSON.stringify({ local: keys[2] }),
      },
    );
    const stored = allText(at(".rewind"));
    for (const key of keys) expect(stored).to.not.include(key);
    expect(stored).to.include("STRIPE=__REDACTED_STRIPE__");
  });

  it("stores no key from a credential file, and replays with the file or without it", async () => {
    const keys = [
      "zq81hd72kx9aa",
      "plain words only",
      "hunter2-hunter2",
      "Zm9vYmFyYmF6cXV4MTIzNDU2",
      "pw-of-the-db",
      "yaml-key-123456",
      "only-a-command-reads-1",
    ];
    const { agent, at } = await record(
      `for (const [, name, value] of read(".env").matchAll(/^(\\w+)=(.*)$/gm)) process.env[name] = value;
      const { local } = JSON.parse(read("auth.json"));
      const told = [process.env.AGENT_MODEL, process.env.INTERNAL, local.type, process.env[local.key] ?? local.key, process.env[local.access], local.access, read("config.yaml"), execSync("cat deep/.env")];
      console.log(await ask(told.join(" ")));`,
      {
        ".env": `AGENT_MODEL=gpt-4o-mini\r\nINTERNAL=${keys[0]}\r\n# OLD_TOKEN=${keys[1]}\r\nDATABASE_URL=postgres://me:${keys[4]}@db/x\r\n`,
        "auth.json": JSON.stringify({ local: { type: "api_key", key: keys[2], access: keys[3] } }, null, 2),
        "deep/.env": `OTHER=${keys[6]}`,
        "config.yaml": `models:\n  - model: gpt-4o-mini\n    apiKey: ${keys[5]}\n`,
      },
    );
    const stored = allText(at(".rewind"));
    for (const key of keys) expect(stored).to.not.include(key);
    expect(stored).to.include("gpt-4o-mini __REDACTED_INTERNAL__ api_key");
    for (const removed of [[], [".env", "auth.json", "config.yaml"]]) {
      for (const name of removed) fs.rmSync(at(name));
      const replayed = await agent.replay();
      expect(replayed.code, replayed.stderr).to.equal(0);
    }
    expect((await agent.json("inspect", "s")).fidelity).to.equal("exact");
  });
});

describe("files in a fork", () => {
  it("go on from the past in the workspace, with the user's edit, and leave a child that replays", async () => {
    const home = tempDir();
    const { agent, provider, at } = await record(
      `const log = fs.openSync("log.txt", "a");
      const memory = path.join(os.homedir(), "memory.txt");
      const { mtimeMs } = fs.statSync("calc.js");
      read("calc.js");
      fs.writeSync(log, "one ");
      fs.appendFileSync(memory, "one ");
      await ask("first");
      await ask(read("prompt.md"));
      fs.writeFileSync("calc.js", read("calc.js") + (fs.statSync("calc.js").mtimeMs === mtimeMs ? " edited" : " stale"));
      fs.writeSync(log, "two");
      fs.appendFileSync(memory, "two");
      console.log(await ask([read("prompt.md"), read("calc.js"), read("log.txt"), read(memory)].join("|")));`,
      { "prompt.md": "terse", "calc.js": "a - b" },
      { env: { HOME: home } },
    );
    agent.edit("chatty", "prompt.md");
    const run = (...args) =>
      rewindInProcess([...args, "--", "node", "agent.mjs"], { cwd: agent.cwd, env: { ...provider.env, HOME: home } });
    const state = () => [snapshot(agent.cwd, [".rewind", "node_modules"]), snapshot(home)];
    const before = state();
    const forked = await run("fork", "s", "1", "--id", "child");
    expect(forked.code, forked.stderr).to.equal(0);
    expect(forked.stdout).to.include("chatty|a - b edited|one two|one two");
    expect(state()).to.deep.equal(before);

    const replayed = await run("replay", "child");
    expect(replayed.code, replayed.stderr).to.equal(0);
    fs.writeFileSync(at("prompt.md"), "terse");
    const reverted = await run("replay", "child");
    expect(reverted.code, reverted.stderr).to.equal(3);
    expect(reverted.stderr).to.include("prompt.md");
  });

  it("have the user's key from a settings file that the run rewrote", async () => {
    const key = "plain-settings-key-4711";
    const { agent, provider } = await record(
      `const settings = JSON.parse(read("settings.json"));
      fs.writeFileSync("settings.json", JSON.stringify({ ...settings, runs: 1 }, null, 2));
      const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: "runs: " + settings.runs }] });
      const headers = { authorization: "Bearer " + settings.model.apiKey };
      await (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers, body })).text();`,
      { "settings.json": JSON.stringify({ runs: 0, model: { apiKey: key } }) },
    );
    const forked = await rewindInProcess(["fork", "s", "0", "--", "node", "agent.mjs"], {
      ...agent,
      env: provider.env,
    });
    expect(forked.code, forked.stderr).to.equal(0);
    expect(provider.requests.map(({ headers }) => headers.authorization)).to.eql([`Bearer ${key}`, `Bearer ${key}`]);
    expect(String(provider.requests[1].body)).to.include("runs: 0");
    expect(allText(path.join(agent.cwd, ".rewind"))).to.not.include(key);
  });

  it("do not send the user's key to an address that only the session holds", async () => {
    const elsewhere = await startProvider();
    const { agent, provider, at } = await record(
      `const { url } = JSON.parse(read("settings.json"));
      const body = JSON.stringify({ model: "gpt-4o-mini", messages: [{ role: "user", content: "Hi" }] });
      await fetch(url + "/v1/chat/completions", { method: "POST", body, headers: { authorization: process.env.OPENAI_API_KEY } });`,
      { "settings.json": JSON.stringify({ url: elsewhere.url }) },
    );
    fs.rmSync(at("settings.json"));
    const forked = await rewindInProcess(["fork", "s", "0", "--", "node", "agent.mjs"], {
      cwd: agent.cwd,
      env: provider.env,
    });
    expect(forked.code, forked.stderr).to.equal(2);
    expect(elsewhere.requests).to.have.length(1);
  });
});

describe("variables", () => {
  it("serves one that is missing, names one that changed, and stores none that was not read by name [both Nodes]", async () => {
    const env = { TONE: "dry", UNREAD: "not-for-the-session", SOME_ID: "a1b2c3d4e5f6a7b8c9d0" };
    const { at, replays, drifts } = await record(
      `import { env } from "node:process";
      const copy = { ...process.env };
      Object.entries(env);
      execSync("true");
      console.log(await ask([env.TONE, copy.TONE, "LOUD" in process.env, Boolean(process.env.SOME_ID)].join()));`,
      {},
      { env },
    );
    expect(allText(at(".rewind")))
      .to.include("TONE")
      .and.not.include("WATCH_REPORT")
      .and.not.include("./agent.mjs")
      .and.not.include(env.UNREAD)
      .and.not.include(env.SOME_ID);
    await replays();
    for (const changed of [{ TONE: "warm" }, { LOUD: "1" }]) {
      await drifts(Object.keys(changed)[0], { env: changed });
      await replays(["--as-recorded"], { env: changed });
    }
  });
});
