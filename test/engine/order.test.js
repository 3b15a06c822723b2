import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { ASK, agentProject, roundTrip } from "../support/agent.js";
import { startRewind } from "../support/cli.js";
import { concurrentPrograms, programModule } from "../support/concurrent-program.js";
import { ONE_STEP } from "../support/one-step.js";
import { answerModel, nonce, startProvider, startServer } from "../support/servers.js";

const TRACED = `import { trace } from "@opentelemetry/api";
import { BatchSpanProcessor, InMemorySpanExporter, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new InMemorySpanExporter(), { scheduledDelayMillis: 5 })] }).register();
const traced = (work) => trace.getTracer("app").startActiveSpan("program", (span) => work().finally(() => span.end()));
`;

/** Answers in three pieces, each after a random pause, so that no two runs interleave alike. */
const startJittery = () =>
  startServer(async (_, response) => {
    for (let piece = 0; piece < 3; piece++) {
      await sleep(Math.random() * 4);
      response.write(nonce());
    }
    response.end();
  });

/** Prints, on stderr, whether any real timer longer than `ms` fired: Node's own timers are seen through async_hooks. */
const WATCH_REAL_TIMERS = (ms) => `import { createHook } from "node:async_hooks";
const long = new Set();
createHook({
  init(id, type, _, timer) { if (type === "Timeout" && timer._idleTimeout >= ${ms}) long.add(id); },
  before(id) { if (long.has(id)) process._rawDebug("really waited"); },
}).enable();
`;

describe("order", () => {
  const setUps = {
    "on their own": (programs) => programModule(programs),
    "beside the app's tracer provider": (programs) =>
      TRACED + programModule(programs, (call) => `traced(() => ${call})`),
  };
  for (const [name, moduleOf] of Object.entries(setUps)) {
    it(`replays 100 generated concurrent programs identically, ${name}`, async () => {
      const { stdout } = await roundTrip(moduleOf(concurrentPrograms(100, 7)), await startJittery());
      expect(stdout.match(/^\["program \d+"/gm)).to.have.length(100);
      expect(stdout).to.include("TimeoutError").and.include("AbortError");
    });
  }

  it("replays two 429s without their seconds of back-off", async () => {
    const server = await startServer((request, response, index) =>
      index < 2 ? response.writeHead(429, { "retry-after-ms": "1234" }).end("{}") : answerModel(request, response),
    );
    const { recorded, replayed } = await roundTrip(
      `${WATCH_REAL_TIMERS(1234)}${ASK} console.log(await ask("hi"));`,
      server,
    );
    expect(recorded.stderr.match(/really waited/g)).to.have.length(2);
    expect(replayed.stderr).not.to.include("really waited");
  });

  it("keeps the recorded pace under --realtime", async () => {
    const { agent } = await roundTrip(`await new Promise((resolve) => setTimeout(resolve, 1500));
      ${ONE_STEP}`);
    const began = performance.now();
    expect(await agent.replay(["--realtime"])).to.include({ code: 0 });
    expect(performance.now() - began).to.be.at.least(1500);
  });

  it("gives timers all of their interface", async () => {
    const { stdout } = await roundTrip(`import timers, { setInterval as every, scheduler } from "node:timers/promises";
      import { promisify } from "node:util";
      import { AsyncLocalStorage } from "node:async_hooks";
      clearTimeout(+setTimeout(() => console.log("cleared by id"), 1));
      setTimeout(() => console.log("closed"), 1).close();
      console.log(setTimeout(() => console.log("never"), 1e6).unref().hasRef());
      const storage = new AsyncLocalStorage();
      let fired = 0;
      await new Promise((done) => storage.run("context", () => setTimeout(function (argument) {
        console.log(argument, storage.getStore());
        if (++fired < 2) this.refresh(); else done();
      }, 2, "argument")));
      for await (const value of every(2, "tick")) { console.log(value); if (++fired === 4) break; }
      console.log(await promisify(setTimeout)(2, "promisified"), await scheduler.wait(2));
      await timers.setTimeout(1e6, 0, { signal: AbortSignal.timeout(2) }).catch((error) => console.log(error.code, error.cause.name));
      ${ONE_STEP}`);
    expect(stdout).to.equal(
      "false\nargument context\nargument context\ntick\ntick\npromisified undefined\nABORT_ERR TimeoutError\n",
    );
  });

  it("lets local work win a race against a timer, as it did live", async () => {
    const { stdout } = await roundTrip(`import { readFile } from "node:fs/promises";
      const late = new Promise((resolve) => setTimeout(resolve, 700, "timer"));
      console.log(await Promise.race([readFile("agent.mjs").then(() => "file"), late]));
      ${ONE_STEP}`);
    expect(stdout).to.equal("file\n");
  });

  it("puts events where they were among file calls, imports and decompression", async () => {
    const server = await startServer(async ({ url }, response) => {
      if (url === "/small") await sleep(300);
      if (url === "/late") return setTimeout(() => response.end("late"), 200);
      response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(url === "/small" ? "s" : Buffer.alloc(3e6)));
    });
    const chain = Array.from({ length: 12 }, (_, at) => [`m${at}.mjs`, at < 11 ? `import "./m${at + 1}.mjs";` : ""]);
    const source = `import fs from "node:fs/promises";
      import http from "node:http";
      import { createGunzip } from "node:zlib";
      const seen = [];
      const get = (path) => new Promise((resolve) => http.get(process.env.SERVER_URL + path, resolve));
      const unzip = async (path) => (await get(path)).pipe(createGunzip()).toArray().then(() => seen.push(path));
      await Promise.all([unzip("/large"), unzip("/small")]);
      await Promise.all([fetch(process.env.SERVER_URL + "/late").then(() => seen.push("answer")), import("./m0.mjs").then(() => seen.push("import"))]);
      const ticks = setInterval(() => seen.push("t"), 1);
      const read = async (name) => { for (let count = 0; count < 100; count++) seen.push(await fs.stat("agent.mjs").then(() => name)); };
      await Promise.all([read("a"), read("b")]);
      clearInterval(ticks);
      console.log(seen.join(""));`;
    const { stdout } = await roundTrip(source, server, { files: Object.fromEntries(chain) });
    expect(stdout).to.match(/[ab]t+[ab]/);
  });

  it("gives a watcher its recorded events, also of a change from outside", async () => {
    const source = `import fs from "node:fs";
      const seen = [];
      const watcher = fs.watch("inbox", (type, name) => {
        seen.push(type + " " + name);
        if (name !== "outside.txt") return;
        watcher.close();
        console.log(seen.join());
      });
      for (let count = 0; count < 20; count++) seen.push(await fs.promises.writeFile("inbox/own.txt", "x"));
      await fetch(process.env.SERVER_URL);`;
    const server = await startServer((_, response) =>
      response.end(fs.writeFileSync(`${agent.cwd}/inbox/outside.txt`, "")),
    );
    const agent = agentProject(source, server, { files: { "inbox/own.txt": "" } });
    const { stdout } = await agent.record();
    expect(stdout).to.match(/change own.txt.*rename outside.txt\n$/);
    expect(await agent.replay()).to.include({ code: 0, stdout });
  });

  it("waits for work on the thread pool, although a server is open and an answer is held back", async () => {
    const source = (rounds) => `import { pbkdf2 } from "node:crypto";
      import net from "node:net";
      import { promisify } from "node:util";
      const server = net.createServer().listen(0, "127.0.0.1");
      const get = async (path) => (await fetch(process.env.SERVER_URL + path)).text();
      const second = get("/second");
      await promisify(pbkdf2)("a", "b", ${rounds}, 32, "sha256");
      console.log(await get("/first"), await second);
      server.close();`;
    const waiting = [];
    const server = await startServer(({ url }, response) => {
      waiting.push(() => response.end(url));
      if (waiting.length === 2) waiting[1](setTimeout(waiting[0], 100));
    });
    const agent = agentProject(source(100_000), server);
    const { stdout } = await agent.record();
    agent.edit(source(4_000_000));
    const replayed = await agent.replay();
    expect(replayed, replayed.stderr).to.include({ code: 0, stdout });
  });

  it("goes on when a sleep was added or removed", async () => {
    const source = (extra) => `${ASK}\nconsole.log(await ask("a"));\n${extra}\nconsole.log(await ask("b"));`;
    const { agent, stdout } = await roundTrip(
      source("await new Promise((resolve) => setTimeout(resolve, 5));"),
      await startProvider(),
    );
    agent.edit(source(""));
    expect(await agent.replay()).to.include({ code: 0, stdout });
    agent.edit(
      source(
        "await new Promise((resolve) => setTimeout(resolve, 5));\nawait new Promise((done) => setTimeout(done, 400));",
      ),
    );
    expect(await agent.replay()).to.include({ code: 0, stdout });
  });

  it("keeps polling for local work that takes longer than it did", async () => {
    const source = (rounds) => `import { pbkdf2 } from "node:crypto";
      let isDone = false;
      pbkdf2("a", "b", ${rounds}, 32, "sha256", () => (isDone = true));
      await new Promise((resolve) => { const poll = setInterval(() => isDone && resolve(clearInterval(poll)), 20); });
      console.log("done");
      ${ONE_STEP}`;
    const agent = agentProject(source(1));
    await agent.record();
    agent.edit(source(1_000_000));
    expect(await agent.replay()).to.include({ code: 0, stdout: "done\n" });
  });

  it("takes a call that never comes for drift, though the agent only waits on a timer", async () => {
    const source = (call) =>
      `${ASK}\n${call}\nawait new Promise((resolve) => setTimeout(resolve, 5));\nconsole.log("slept");`;
    const { agent } = await roundTrip(source(`await ask("a");`), await startProvider());
    agent.edit(source(""));
    const { code, stderr } = await agent.replay();
    expect(stderr).to.include("never called model");
    expect(code).to.equal(3);
  });

  it("takes an answer that the agent no longer waits for as drift", async () => {
    const source = (abort) => `const control = new AbortController();
      const answer = fetch(process.env.SERVER_URL, { signal: control.signal }); ${abort}
      await answer.then((response) => response.text(), () => {});`;
    const { agent } = await roundTrip(source(""), await startJittery());
    agent.edit(source("control.abort();"));
    const { code, stderr } = await agent.replay();
    expect(stderr).to.include("the agent aborted http GET");
    expect(code).to.equal(3);
  });

  it("ends a replay with the Ctrl-C that ended the recording", async () => {
    const provider = await startProvider();
    const agent = agentProject(
      `${ASK} setInterval(() => {}, 1e6);
      process.once("SIGINT", async () => { console.log(await ask("bye")); process.exit(5); });
      console.log(await ask("hello"), "ready");`,
      provider,
    );
    const running = startRewind(["record", "--id", "s", "--", "node", "agent.mjs"], {
      cwd: agent.cwd,
      env: provider.env,
    });
    await running.printed("ready");
    running.child.kill("SIGINT");
    const { stdout } = await running.done;
    expect(stdout).to.include("You said bye");
    expect(await agent.replay()).to.include({ code: 5, stdout });
  });
});
