import path from "node:path";
import { expect } from "chai";
import { ASK, agentProject } from "../support/agent.js";
import { allText } from "../support/cli.js";
import { startProvider } from "../support/servers.js";
import { inTerminal } from "./support/terminal.js";

const COMMAND = ["--", "node", "agent.mjs"];

/** What the agent left on a screen or in a pipe, up to its last word. */
const transcript = (text) => text.slice(0, text.indexOf("bye")).replace(/ *\r?\n/g, "\n");

/** Records in a terminal, with a row of `turns` for each cue and its keys, and then replays with no terminal. */
async function session(source, turns) {
  const server = await startProvider();
  const agent = agentProject(ASK + source, server);
  const terminal = inTerminal(["record", "--id", "s", ...COMMAND], { cwd: agent.cwd, env: server.env });
  for (const turn of turns) await terminal.answer(...turn);
  const screen = await terminal.shows("[exit 0]");
  const requests = server.requests.length;
  const { code, stdout, stderr } = await agent.replay();
  expect(code, stderr).to.equal(0);
  expect(server.requests).to.have.length(requests);
  expect(stdout).to.include("bye");
  const inputs = (await agent.json("inspect", "s", "--kind", "input")).steps.map(({ preview }) => preview);
  return { agent, server, screen, stdout, inputs, stored: allText(path.join(agent.cwd, ".rewind")) };
}

describe("stdin in a terminal", () => {
  it("replays a readline chat that was edited and ended with Ctrl-C, in a pipe and in a terminal [both Nodes]", async () => {
    const source = `
      import readline from "node:readline/promises";
      const rl = readline.createInterface({ input: process.stdin, output: process.stdout });
      console.log("terminal:", process.stdin.isTTY);
      try {
        for (let turn = 1; ; turn++) console.log(await ask(await rl.question(turn + "> ")));
      } catch (error) {
        console.log("\\n" + error.name, "bye");
      }`;
    const { agent, screen, stdout, inputs } = await session(source, [
      ["1>", "helo wörlx", "BSpace", "d", "Home", "Right", "Right", "l", "Enter"],
      ["2>", "Up", " 日本", "Enter"],
      ["3>", "C-c"],
    ]);
    expect(inputs).to.deep.equal(["hello wörld", "hello wörld 日本", "[Ctrl-C]"]);
    expect(transcript(stdout)).to.equal(transcript(screen)).and.include("terminal: true").and.include("AbortError");
    const again = await inTerminal(["replay", "s", ...COMMAND], { cwd: agent.cwd }).shows("[exit 0]");
    expect(transcript(again)).to.equal(transcript(screen));
  });

  it("replays line events, pasted lines, a SIGINT listener and Ctrl-D", async () => {
    const source = `
      import readline from "node:readline";
      const rl = readline.createInterface({ input: process.stdin, output: process.stdout });
      rl.on("SIGINT", () => console.log(" interrupted at", rl.line, rl.write(null, { ctrl: true, name: "u" }) ?? ""));
      rl.prompt();
      for await (const line of rl) console.log(await ask(line));
      console.log("bye");`;
    const { stdout, inputs } = await session(source, [
      [">", "one\rtwo\r"],
      ["You said two", "half", "C-c"],
      ["interrupted", "C-d"],
    ]);
    expect(inputs).to.deep.equal(["one", "two", "half[Ctrl-C]", "[end of input]"]);
    expect(stdout).to.match(/one\ntwo\nYou said one .*\nYou said two .*\n> +interrupted at half/);
  });

  it("shows the lines that the terminal itself echoed, and hides those that it did not", async () => {
    const source = `
      import { spawnSync } from "node:child_process";
      const line = (prompt) => new Promise((resolve) => {
        process.stdout.write(prompt);
        process.stdin.once("data", (data) => resolve(String(data).trim()));
      });
      console.log(await ask(await line("name: ")));
      spawnSync("stty", ["-echo"], { stdio: [0] });
      await ask(await line("code: "));
      console.log("done");
      process.stdin.on("end", () => console.log("bye"));`;
    const { screen, stdout, stored } = await session(source, [
      ["name:", "Adx", "BSpace", "a", "Enter"],
      ["code:", "hunter2", "Enter"],
      ["done", "C-d"],
    ]);
    expect(transcript(stdout)).to.equal(transcript(screen)).and.include("name: Ada\n");
    expect(stored).to.not.include("hunter2");
  });

  it("replays a Ctrl-C that was a real signal, while the agent waited for a line", async () => {
    const source = `
      import readline from "node:readline";
      process.on("SIGINT", () => process.exit(void console.log("bye")));
      console.log("ready");
      for await (const line of readline.createInterface({ input: process.stdin })) console.log(await ask(line));`;
    const { stdout, inputs } = await session(source, [
      ["ready", "hi", "Enter"],
      ["You said", "C-c"],
    ]);
    expect(inputs).to.deep.equal(["hi"]);
    expect(stdout).to.match(/^ready\nhi\nYou said hi .*\nbye\n$/);
  });

  it("stores no password, masked or unseen, even one that is sent and comes back", async () => {
    const source = `
      import readline from "node:readline/promises";
      import { Writable } from "node:stream";
      const output = new Writable({ write: (_, __, done) => done(void process.stdout.write("*")) });
      const rl = readline.createInterface({ input: process.stdin, output, terminal: true });
      console.log("Password:");
      const first = await rl.question("");
      rl.close();
      let second = "";
      await new Promise((resolve) => {
        process.stdin.setRawMode(true).resume().on("data", (key) => (key[0] === 13 ? resolve() : (second += key)));
        console.log("Again:");
      });
      process.stdin.setRawMode(false).pause();
      console.log(first === second, await ask("Log in with " + second), "bye");`;
    const { screen, stdout, inputs, stored } = await session(source, [
      ["Password:", "tr0ub", "x", "BSpace", "4dor", "Enter"],
      ["Again:", ..."tr0ub4dor", "Enter"],
    ]);
    expect(screen).to.include("true You said Log in with tr0ub4dor");
    expect(stdout).to.include("true You said Log in with __REDACTED_HIDDEN_INPUT__");
    expect(inputs).to.deep.equal(["__REDACTED_HIDDEN_INPUT__", "__REDACTED_HIDDEN_INPUT__"]);
    expect(stored).to.not.match(/tr0ub|4dor/);
  });

  it("replays single keys that the agent acts on", async () => {
    const source = `
      let count = 0;
      process.stdin.setRawMode(true).on("data", async (data) => {
        if (String(data) !== "q") return console.log(await ask(JSON.stringify(String(data))), "#" + ++count);
        console.log("bye");
        process.exit();
      });
      console.log("ready");`;
    const { screen, stdout, inputs } = await session(source, [
      ["ready", "y"],
      ["#1", "Down"],
      ["#2", "q"],
    ]);
    expect(inputs).to.deep.equal(["y", "[Down]", "q"]);
    expect(transcript(stdout)).to.equal(transcript(screen));
  });

  it("types each key where it came, for a program that runs a command as its user types", async () => {
    const source = `import { execSync } from "node:child_process";
      let line = "";
      console.log("ready");
      process.stdin.setRawMode(true).on("data", async (data) => {
        if (String(data) === "\\r") process.exit(void console.log(await ask(line), "bye"));
        line += data;
        console.log("typed " + line);
        setTimeout(() => console.log(String(execSync("echo completing " + line))), 20);
      });`;
    const { stdout, screen, inputs } = await session(source, [
      ["ready", "calc"],
      ["completing calc", ".js"],
      ["completing calc.js", "Enter"],
    ]);
    expect(inputs).to.deep.equal(["calc.js"]);
    expect(transcript(stdout)).to.equal(transcript(screen));
  });

  it("gives a program that draws its own screen the terminal that it had, and that terminal's answers", async () => {
    const source = `
      const write = process.stdout.write.bind(process.stdout);
      process.stdout.write = () => true;
      if (!process.stdout.isTTY) throw new Error("This needs a terminal.");
      let line = "";
      process.stdin.setRawMode(true).on("data", async (data) => {
        const read = String(data);
        if (read.startsWith("\\x1b")) return write("cursor " + read.slice(2) + " of " + process.stdout.columns + "> ");
        // As in React, a key takes effect some time after it came.
        setImmediate(() => setImmediate(() => (line += read)));
        write(read.replace("\\r", ""));
        if (read !== "\\r") return;
        write("\\n" + (await ask(line)) + " bye\\n");
        process.exit();
      });
      write("\\x1b[6n");`;
    const { agent, screen, stdout, inputs } = await session(source, [
      ["of 120>", "hello there"],
      ["hello there", "Enter"],
    ]);
    expect(inputs.at(-1)).to.equal("hello there");
    expect(transcript(stdout)).to.equal(transcript(screen)).and.include("cursor 1;1R of 120> hello there\nYou said");
    const again = await inTerminal(["replay", "s", ...COMMAND], { cwd: agent.cwd }).shows("[exit 0]");
    expect(transcript(again)).to.equal(transcript(screen));
    expect(again).to.not.include("^[");
  });
});
