import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ASK, agentProject, roundTrip } from "../../support/agent.js";
import { project, ROOT, rewind, rewindInProcess, startRewind, tempDir } from "../../support/cli.js";
import { answerModel, startProvider, startServer } from "../../support/servers.js";

const HELLO = `${ASK} console.log(await ask("hello"));`;

describe("launching an agent", () => {
  it("works for CommonJS, which stays the main module", async () => {
    const files = {
      "agent.cjs": `${ASK.replace('import OpenAI from "openai"', 'const OpenAI = require("openai")')}
      if (require.main === module) ask("hello").then(console.log);`,
    };
    const { stdout } = await roundTrip("", await startProvider(), { files, command: ["node", "agent.cjs"] });
    expect(stdout).to.include("You said hello");
  });

  it("comes before a module that the user preloads with --require [both Nodes]", async () => {
    const files = { "early.cjs": 'globalThis.append = require("node:fs").appendFileSync;' };
    const command = ["node", "-r", "./early.cjs", "agent.mjs"];
    const { agent } = await roundTrip(`${HELLO} append("log", "x");`, await startProvider(), { files, command });
    expect(fs.readFileSync(path.join(agent.cwd, "log"), "utf8")).to.equal("x");
  });

  it("replays an agent that was renamed", async () => {
    const provider = await startProvider();
    const { agent, stdout } = await roundTrip(HELLO, provider);
    agent.edit(HELLO, "renamed.mjs");
    expect(await rewindInProcess(["replay", "s", "--", "node", "renamed.mjs"], { cwd: agent.cwd })).to.include({
      code: 0,
      stdout,
    });
  });

  it("passes stdin in and the exit code out, and says when replay ends with another code", async () => {
    const source = (code) =>
      `${ASK} console.log(await ask((await process.stdin.toArray()).join(""))); process.exit(${code});`;
    const agent = agentProject(source(7), await startProvider());
    const recorded = await agent.record([], { input: "typed" });
    expect(recorded.code).to.equal(7);
    expect(recorded.stdout).to.include("You said typed");
    expect((await agent.replay([], { input: "typed" })).stderr).to.match(/exit code 7, as recorded\.\n$/);
    agent.edit(source(0));
    const replayed = await agent.replay([], { input: "typed" });
    expect(replayed.code).to.equal(3);
    expect(replayed.stderr).to.include("exit code 0, but the recorded one was 7");
  });

  it("stops the whole command at drift", async () => {
    const command = ["sh", "-c", "node agent.mjs; sleep 5 >/dev/null 2>&1; echo went on"];
    const agent = agentProject(HELLO, await startProvider());
    await agent.record();
    agent.edit(HELLO.replace("hello", "goodbye"));
    expect(await rewindInProcess(["replay", "s", "--", ...command], { cwd: agent.cwd })).to.include({
      code: 3,
      stdout: "",
    });
  });

  it("records whole spans whatever the OTEL variables say", async () => {
    const agent = agentProject(`${ASK} console.log((await ask("x".repeat(5000))).length);`, await startProvider());
    const env = {
      OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: "1028",
      OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT: "3",
      OTEL_TRACES_SAMPLER: "always_off",
      OTEL_SDK_DISABLED: "true",
    };
    const { stdout } = await agent.record([], { env });
    expect(await agent.replay()).to.include({ code: 0, stdout });
  });

  it("says when nothing was captured, and will not replay what it could not hold back", async () => {
    const agent = agentProject("", undefined, { command: ["sh", "-c", "echo ran"] });
    expect((await agent.record()).stderr).to.include("captured nothing: the command started no Node or Python process");
    expect(await agent.replay()).to.include({ code: 3, stdout: "" });
    expect((await agentProject("").record()).stderr).to.include("captured nothing: the agent made no call");
  });

  it("lets the agent run on when recording fails, says so, and does not seal", async () => {
    const agent = agentProject(
      `${ASK} import fs from "node:fs";
      for (const name of fs.readdirSync(".rewind/s")) if (name !== "run.jsonl") fs.rmSync(".rewind/s/" + name);
      console.log(await ask("hello"));`,
      await startProvider(),
    );
    const { code, stdout, stderr } = await agent.record();
    expect(code).to.equal(0);
    expect(stdout).to.include("You said hello");
    expect(stderr).to.include("recording failed");
    expect((await agent.rewind("verify", "s")).code).to.equal(1);
  });

  it("keeps what was recorded, and the exit code, when the agent empties the temporary folder", async () => {
    const source = `${HELLO} import fs from "node:fs";
      fs.rmSync(process.env.TMPDIR, { recursive: true });
      process.exitCode = 7;`;
    const agent = agentProject(source, await startProvider());
    const { code, stderr } = await agent.record([], { env: { TMPDIR: tempDir() } });
    expect(code, stderr).to.equal(7);
    expect(stderr).to.include("temporary files were lost").and.not.include("--proxy");
    const { steps, sealed } = await agent.json("inspect", "s");
    expect([steps.length, sealed]).to.eql([1, false]);
  });

  it("runs the demo with no key", async () => {
    const cwd = project();
    const { code, stdout, stderr } = await rewind(["demo", "--json"], { cwd, env: { TMPDIR: tempDir() } });
    expect(code, stderr).to.equal(0);
    const result = JSON.parse(stdout);
    expect(result).to.include({ matched: true, replayed: result.recorded, step: 2, fixed: true });
    expect(stderr).to.include("should be 30, and is 7.5");
    expect(fs.readdirSync(cwd)).to.have.members([".rewind", "node_modules"]);
  });

  describe("bad input", () => {
    const RUNS = ["--", "node", "-e", "console.log('ran')"];
    const refused = async (cwd, args, message) => {
      const result = await rewindInProcess(args, { cwd });
      expect(result, result.stderr).to.include({ code: 2, stdout: "" });
      expect(result.stderr).to.match(message).and.not.include("    at ");
    };

    it("is refused before the agent starts", async () => {
      const cwd = project({ file: "not a folder" });
      await refused(cwd, ["replay", "missing", ...RUNS], /missing/);
      await refused(cwd, ["record", "--id", "../x", ...RUNS], /cannot be a session id/);
      await refused(cwd, ["record", "--store", "file/store", ...RUNS], /Cannot write to the store/);
      await refused(cwd, ["record", "node", "agent.mjs"], /record --id first -- node agent.mjs/);
      await refused(cwd, ["record", "--redact", "(", ...RUNS], /redaction pattern/);
      expect(fs.readdirSync(cwd)).to.have.members(["file", "node_modules"]);
    });

    it("does not use up an id on a command that cannot run, and never overwrites one", async () => {
      const cwd = project();
      await refused(cwd, ["record", "--id", "a", "--", path.join(ROOT, "no-such-program")], /no such command/);
      await rewindInProcess(["record", "--id", "a", ...RUNS], { cwd });
      await refused(cwd, ["record", "--id", "a", ...RUNS], /already/);
      expect((await rewindInProcess(["verify", "a"], { cwd })).code).to.equal(0);
    });
  });

  describe("signals", () => {
    async function recordUntilReady(source, command = ["node", "agent.mjs"]) {
      const server = await startServer(
        (request, response) => request.url !== "/hang" && answerModel(request, response),
      );
      const agent = agentProject(source, server, { command });
      const running = startRewind(["record", "--id", "s", "--", ...command], {
        cwd: agent.cwd,
        env: server.env,
        detached: true,
      });
      const { stdout } = await running.printed("ready");
      return { agent, running, agentPid: Number(/ready (\d+)/.exec(stdout)?.[1]) };
    }
    const HANGS = `${HELLO} const hanging = fetch(process.env.SERVER_URL + "/hang"); console.log("ready " + process.pid); await hanging;`;
    // A terminal signals the whole process group, and `kill` only the launcher.
    const TARGETS = { "Ctrl-C": (pid) => -pid, "kill -INT": (pid) => pid };

    for (const [name, target] of Object.entries(TARGETS)) {
      it(`seals the session on ${name}, with the open call as unfinished`, async () => {
        const { agent, running } = await recordUntilReady(HANGS);
        process.kill(target(running.child.pid), "SIGINT");
        expect((await running.done).code).to.equal(130);
        const { sealed, steps } = await agent.json("inspect", "s");
        expect([sealed, ...steps.map((step) => step.outcome)]).to.deep.equal([true, "complete", "unfinished"]);
      });

      it(`gives an agent with a handler ${name} exactly once`, async () => {
        const { running } = await recordUntilReady(`const alive = setInterval(() => {}, 1000);
          process.on("SIGINT", () => { console.log("signal"); setTimeout(() => clearInterval(alive), 600); });
          console.log("ready");`);
        process.kill(target(running.child.pid), "SIGINT");
        expect(await running.done).to.include({ code: 0, stdout: "ready\nsignal\n" });
      });
    }

    it("reaches an agent behind a shell that does not pass the signal on", async () => {
      const { agent, running } = await recordUntilReady(HANGS, ["sh", "-c", "node agent.mjs; true"]);
      running.child.kill("SIGTERM");
      expect((await running.done).code).to.equal(143);
      expect((await agent.json("inspect", "s")).steps).to.have.length(2);
    });

    it("ends an agent in a busy loop when Ctrl-C is repeated", async () => {
      const { running } = await recordUntilReady(`console.log("ready"); for (;;);`);
      const presses = setInterval(() => running.child.kill("SIGINT"), 400);
      expect((await running.done.finally(() => clearInterval(presses))).code).to.equal(137);
    });

    for (const victim of ["the agent", "the launcher too"]) {
      it(`keeps every finished call after kill -9 of ${victim}, and says where the recording ends`, async () => {
        const { agent, running, agentPid } = await recordUntilReady(`${ASK}
          const hanging = fetch(process.env.SERVER_URL + "/hang");
          const unread = await fetch(process.env.SERVER_URL + "/unread");
          console.log(unread.status, await ask("hello"));
          console.log("ready " + process.pid);
          await hanging;`);
        process.kill(victim === "the agent" ? agentPid : -running.child.pid, "SIGKILL");
        const { stdout } = await running.done;

        const verified = await agent.rewind("verify", "s");
        expect(verified.code).to.equal(1);
        expect(verified.stdout + verified.stderr).to.include("unsealed");
        const replayed = await agent.replay();
        expect(replayed.code).to.equal(3);
        expect(replayed.stdout.split("\n")[0]).to.equal(stdout.split("\n")[0]);
        expect(replayed.stderr).to.include("The recording ends there");
      });
    }
  });

  describe("an altered session", () => {
    const ALTERATIONS = {
      "one changed byte": [(text) => text.replace("You said", "You laid"), /line 3/],
      "a dropped line": [(text) => text.split("\n").toSpliced(2, 1).join("\n"), /line 3/],
      "a dropped segment": [() => undefined, /missing/],
    };
    for (const [name, [alter, where]] of Object.entries(ALTERATIONS)) {
      it(`is refused for ${name}`, async () => {
        const agent = agentProject(HELLO, await startProvider(() => "You said"));
        await agent.record();
        const folder = path.join(agent.cwd, ".rewind/s");
        const file = path.join(
          folder,
          fs.readdirSync(folder).find((segment) => segment !== "run.jsonl"),
        );
        const altered = alter(fs.readFileSync(file, "utf8"));
        if (altered) fs.writeFileSync(file, altered);
        else fs.rmSync(file);

        const replayed = await agent.replay();
        expect(replayed).to.include({ code: 1, stdout: "" });
        expect(replayed.stderr).to.include("altered").and.match(where);
        expect((await agent.rewind("verify", "s")).code).to.equal(1);
      });
    }
  });
});
