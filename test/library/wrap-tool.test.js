import fs from "node:fs";
import { expect } from "chai";
import { createRewind, wrapTool } from "rewind-otel";
import { ASK, agentProject, roundTrip } from "../support/agent.js";
import { allText, rewindInProcess, tempDir } from "../support/cli.js";
import { API_KEY, startProvider } from "../support/servers.js";

const TOOLS = `import { wrapTool } from "rewind-otel";
import { appendFileSync } from "node:fs";
const effect = () => appendFileSync("effects", "x");
`;
const effects = (agent) => fs.readFileSync(`${agent.cwd}/effects`, "utf8");

describe("wrapTool", () => {
  it("is a plain call outside a run", () => {
    const counter = {
      count: 1,
      add: wrapTool("add", function (a, b) {
        return this.count + a + b;
      }),
    };
    expect(counter.add(2, 3)).to.equal(6);
  });

  it("runs once in a record and three replays, in each shape a function can have", async () => {
    const { agent, stdout } = await roundTrip(`${TOOLS}
      const rich = () => (effect(), { at: new Date(), ids: new Set([1n]), by: new Map([["k", undefined]]), bytes: Buffer.from("hi") });
      const fail = () => { effect(); throw Object.assign(new TypeError("no", { cause: new Error("why") }), { code: "E_NO", status: 404 }); };
      const show = (e) => console.log(e instanceof TypeError, e.name, e.message, e.code, e.status, e.cause.message);
      console.log(wrapTool("sync", rich)(), await wrapTool("async", async () => rich())(1, 2));
      try { wrapTool("throws", fail)(); } catch (error) { show(error); }
      await wrapTool("rejects", async () => fail())().catch(show);
      const count = wrapTool("count", async function* (to) { effect(); for (let n = 1; n <= to; n++) yield [n, Math.random()]; fail(); });
      try { for await (const item of count(2)) console.log(item); } catch (error) { show(error); }
      for await (const item of count(9)) { console.log(item); break; }`);
    expect(stdout.match(/true TypeError no E_NO 404 why/g)).to.have.length(3);
    expect(stdout).to.include("Set(1) { 1n }").and.include("'k' => undefined").and.include("<Buffer 68 69>");
    for (const _ of [2, 3]) expect(await agent.replay()).to.include({ code: 0, stdout });
    expect(effects(agent)).to.equal("xxxxxxx");
  });

  it("serves whole a tool that fetches, sleeps, reads the clock and starts a process, and leaves the rest unchanged", async () => {
    const { agent } = await roundTrip(
      `${ASK}${TOOLS} import { execSync } from "node:child_process";
      const work = async () => {
        await new Promise((resolve) => setTimeout(resolve, 5));
        return [await ask("same"), Date.now(), Math.random()];
      };
      const research = wrapTool("research", async () => (effect(), [await work(), String(execSync("node child.mjs"))]));
      console.log(await Promise.all([research(), work()]), await work(), String(execSync("node child.mjs")));`,
      await startProvider(),
      { files: { "child.mjs": `${ASK} console.log(await ask("child"));` } },
    );
    expect(effects(agent)).to.equal("x");
    expect((await agent.json("inspect", "s")).totals).to.include({ modelCalls: 5, toolCalls: 1 });
  });

  it("redacts a key in bytes that are text, and keeps other bytes whole", async () => {
    const key = `sk-ant-api03-${"k7Qp".repeat(20)}`;
    const store = tempDir();
    const rewind = createRewind({ store });
    const read = wrapTool("read", () => [Buffer.from(`\ufeffKEY ${key}`), new Uint8Array([255, 0])]);
    await rewind.recordRun({ id: "s" }, () => read());
    const [text, binary] = await rewind.replayRun("s", () => read());
    expect(String(text)).to.match(/^\ufeffKEY __REDACTED_\w+__$/);
    expect(binary).to.deep.equal(new Uint8Array([255, 0]));
    expect(allText(store)).not.to.include(key);
  });

  it("gives the stub of a tool that was never called in the shape that its function has, also in the child", async () => {
    const first = `${TOOLS} const isNew = wrapTool("first", () => false)();`;
    const { agent } = await roundTrip(`${first}
      if (isNew) {
        console.log(JSON.stringify(wrapTool("sync", effect)()));
        console.log(JSON.stringify(await wrapTool("promise", () => Promise.resolve(effect()))().catch(() => {})));
        console.log(await wrapTool("async", async () => effect())().then(JSON.stringify));
        for await (const item of wrapTool("pieces", async function* () { yield effect(); })()) console.log(JSON.stringify(item));
      }`);
    const run = (...args) => rewindInProcess([...args, "--", "node", "agent.mjs"], { cwd: agent.cwd });
    const stdout = '{"stub":true,"message":"This call was not made."}\n'.repeat(4);
    const fork = ["fork", "latest", 0, "--id", "child", "--tool-result", "true", "--tool-miss", "stub"];
    expect(await run(...fork)).to.include({ code: 0, stdout });
    expect(await run("replay", "child")).to.include({ code: 0, stdout });
    expect(fs.existsSync(`${agent.cwd}/effects`)).to.equal(false);
  });

  it("takes other arguments, or another tool with the same ones, for drift, and runs neither", async () => {
    const source = (name, to) => `${TOOLS} await wrapTool("${name}", async () => effect())({ to: "${to}" });`;
    const { agent } = await roundTrip(source("email", "ann"));
    agent.edit(source("email", "bob"));
    expect((await agent.replay()).stderr)
      .to.include("$.to")
      .and.include("[-ann-]{+bob+}");
    agent.edit(source("text", "ann"));
    expect((await agent.replay()).stderr).to.include("expected tool email, and the agent called tool text");
    expect(effects(agent)).to.equal("x");
  });

  it("reports a value that cannot be kept, on record, on replay and in doctor", async () => {
    const { agent, recorded, replayed } = await roundTrip(
      `${TOOLS} await wrapTool("find", async () => ({ rows: [{ save() {} }] }))();`,
    );
    for (const text of [recorded.stderr, replayed.stderr, (await agent.rewind("doctor", "s")).stdout]) {
      expect(text.replace(/\s+/g, " ")).to.include("a function at $.rows[0].save");
    }
  });

  it("keeps a key out of arguments, results and errors", async () => {
    const agent = agentProject(
      `${TOOLS} const key = process.env.OPENAI_API_KEY;
      await wrapTool("echo", async (text) => ({ text }))(key);
      await wrapTool("fail", async () => { throw new Error("bad " + key); })().catch(() => {});`,
      await startProvider(),
    );
    await agent.record();
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include(API_KEY);
    expect((await agent.replay()).code).to.equal(0);
  });
});
