import { expect } from "chai";
import { agentProject } from "../../support/agent.js";
import { rewindInProcess, rewindJson } from "../../support/cli.js";
import { toolCall, writeSession } from "../../support/scripted-session.js";

const AGENT = `
import { wrapTool } from "rewind-otel";
import roll from "dice";
const price = wrapTool("price", (item, count) => 12n * BigInt(count));
const order = wrapTool("order", async ({ item }) => {
  console.log(Math.random());
  return { total: price(item, 2), at: new Date(0), tags: new Set(["a"]), pdf: Buffer.alloc(9), note: "\\u009b2J" };
});
const pages = wrapTool("pages", async function* () { yield { page: 1 }; yield { page: 2 }; });
const refund = wrapTool("refund", async () => { throw Object.assign(new TypeError("Too late"), { code: "LATE" }); });
await order({ item: "tea" });
for await (const _ of pages());
await refund().catch(() => {});
price("jam", 1);
await new Promise((resolve) => setTimeout(resolve, 1));
console.log(Date.now(), crypto.randomUUID(), roll());
await process.stdin.toArray();
`;

describe("tool and entropy", () => {
  let agent, drawn;
  const run = (line) => rewindInProcess(line.split(" "), { cwd: agent.cwd });
  const printed = async (line) => (await run(line)).stdout;
  const json = (...args) => rewindJson(args, { cwd: agent.cwd });
  before(async () => {
    agent = agentProject(AGENT, undefined, {
      files: { "node_modules/dice/index.js": "module.exports = () => Math.random();" },
    });
    drawn = (await agent.record([], { input: "hello\n" })).stdout.trim().split(/\s/);
    const renderStep = (kind, input, value) => ({ ...toolCall(kind, input, value), "rewind.kind": kind });
    writeSession(agent.cwd, "ctx", [
      renderStep("clock", null, 86_400_000),
      { ...renderStep("env", "REGION", "eu"), "rewind.site": "setup" },
    ]);
  });

  it("shows a tool's arguments, the calls inside it and its result", async () => {
    const text = await printed("tool s --name order");
    for (const part of ['"item": "tea"', "step 1: tool price", "24n", 'Set(["a"])', "Buffer(9 bytes)", "\\u009b2J"]) {
      expect(text).to.include(part);
    }
    expect(await printed("tool s 2")).to.match(/yielded 2 values.*\n\n {2}{"page":1}\n {2}{"page":2}/);
    expect(await printed("show s 3")).to.match(/TypeError\("Too late"\) {\n +"code": "LATE"/);
    const { args, result } = await json("tool", "s", "--name", "pages");
    expect({ args, result }).to.deep.equal({ args: { $arguments: [] }, result: [{ page: 1 }, { page: 2 }] });
  });

  it("reads well in the timeline and the diagnosis", async () => {
    const timeline = await printed("inspect s");
    expect(timeline).to.include('› "tea", 2').and.include("‹ hello").and.include("‹ [end of input]");
    expect(timeline).to.not.match(/\$type|\$arguments|› null/);
    expect(await printed("doctor s")).to.match(/price: 2 calls\n.*pages: 1 call\n.*refund: 1 call, 1 failed/);
  });

  it("lists the values that the agent saw and who drew them, and no timers", async () => {
    const { draws } = await json("entropy", "s");
    expect(draws.map(({ value }) => String(value))).to.include.members(drawn);
    expect(draws.map(({ source, file }) => `${source} ${file}`)).to.deep.equal(
      ["random", "clock", "uuid", "random"].map((source) => `${source} agent.mjs`),
    );
    expect((await json("entropy", "s", "0")).draws).to.deep.equal([{ ...draws[0], within: 0 }]);
    expect(await printed("entropy s")).to.include("random · Math.random · by dice, for agent.mjs");
    const uuids = await printed("entropy s --source uuid");
    expect(uuids).to.include("agent.mjs").and.include(drawn[2]).and.not.include(drawn[1]);
  });

  it("lists the draws that are steps", async () => {
    expect(await printed("entropy ctx")).to.include("86400000 (1970-01-02T00:00:00.000Z)");
    expect(await printed("entropy ctx --site setup")).to.match(/^step 1 · env · REGION · @setup\n {2}eu\n/);
  });

  const MISTAKES = [
    ["tool s --name price", /step 1: tool price\n {2}step 4: tool price/],
    ["tool s --name prize", /no "prize" tool steps. The names are:\n {2}order/],
    ["tool s 5", /not a tool step/],
    ["entropy s 2", /drew no value/],
    ["entropy s --source dice", /clock, random, uuid, env/],
  ];
  it("explains mistakes", async () => {
    for (const [line, message] of MISTAKES) {
      const { code, stderr } = await run(line);
      expect(code, line).to.equal(2);
      expect(stderr).to.match(message);
    }
  });
});
