import fs from "node:fs";
import { expect } from "chai";
import { buildSync } from "esbuild";
import { succeeded } from "../support/agent.js";
import { rewindInProcess, start } from "../support/cli.js";
import { effectsOf } from "../support/effects.js";
import { nonce, startProvider, startServer } from "../support/servers.js";
import { PASSWORD, startPostgres } from "./support/database-servers.js";
import { installPackages, productionAgent } from "./support/packages.js";

const QUIET = { MASTRA_TELEMETRY_DISABLED: "1", OPENAI_AGENTS_DISABLE_TRACING: "1", NODE_NO_WARNINGS: "1" };
const EFFECT = `import { appendFileSync } from "node:fs"; import { z } from "zod";
const effect = (name) => (appendFileSync("effects", name + "\\n"), "done " + process.pid);
const [description, schema] = ["Pays an order back", z.object({ id: z.string() })];`;
const LANGCHAIN = `import { tool } from "@langchain/core/tools";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
const llm = new ChatOpenAI({ model: "gpt-4o-mini" });`;
const MASTRA = `import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { openai } from "@ai-sdk/openai";
const settings = { id: "support", name: "support", instructions: "Help.", model: openai.chat("gpt-4o-mini") };`;
/** Each exports `handle(text)`, and knows nothing of this package. */
const HANDLERS = {
  "the AI SDK": `import { generateText, stepCountIs, tool } from "ai"; import { openai } from "@ai-sdk/openai";
    const tools = { refund: tool({ description, inputSchema: schema, execute: async () => effect("refund") }) };
    export const handle = async (prompt) => (await generateText({ model: openai.chat("gpt-4o-mini"), prompt, tools, stopWhen: stepCountIs(3) })).text;`,
  "the Agents SDK": `import { Agent, run, tool } from "@openai/agents";
    const agent = new Agent({ name: "support", model: "gpt-4o-mini", tools: [tool({ name: "refund", description, parameters: schema, execute: async () => effect("refund") })] });
    export const handle = async (text) => (await run(agent, text)).finalOutput;`,
  LangGraph: `${LANGCHAIN}
    const graph = createReactAgent({ llm, tools: [tool(async () => effect("refund"), { name: "refund", description, schema })] });
    export const handle = async (text) => (await graph.invoke({ messages: [text] })).messages.at(-1).content;`,
  Mastra: `${MASTRA}
    const agent = new Agent({ ...settings, tools: { refund: createTool({ id: "refund", description, inputSchema: schema, execute: async () => effect("refund") }) } });
    export const handle = async (text) => (await agent.generate(text)).text;`,
};
const IN_A_TEST = `import { withRecording } from "rewind-otel/testing";
import { handle } from "./handler.mjs";
console.log(await withRecording("refund", () => handle("Refund A-17.")));`;

const withQuiet = (server, more) => ({
  ...server,
  env: { ...server.env, ...QUIET, ...more },
  keyless: { ...server.keyless, ...QUIET },
});

/** Asks for one refund, then says what the tool gave. */
async function refundingModel(env) {
  const answer = ({ messages }) => {
    const result = messages.flatMap(({ parts }) => parts).findLast(({ type }) => type === "tool_call_response");
    return result
      ? `${result.response} ${nonce()}`
      : [{ type: "tool_call", name: "refund", arguments: { id: "A-17" } }];
  };
  return withQuiet(await startProvider(answer), env);
}

const node = (cwd, file, env) => start(process.execPath, [file], { cwd, env }).done;

describe("the tools of frameworks", () => {
  before(installPackages);

  for (const [name, handler] of Object.entries(HANDLERS)) {
    it(`run once under withRecording and withSession, with no preload, in ${name}`, async () => {
      const { env, requests } = await refundingModel();
      const turn = `import { withSession } from "rewind-otel"; import { handle } from "./handler.mjs";
        console.log(await withSession("s", { input: "Refund A-17." }, handle));`;
      const { cwd } = await productionAgent(IN_A_TEST, undefined, {
        "handler.mjs": EFFECT + handler,
        "turn.mjs": turn,
      });
      const tested = succeeded(await node(cwd, "agent.mjs", env));
      expect(succeeded(await node(cwd, "agent.mjs", { ...env, CI: "1" })))
        .to.equal(tested)
        .and.include("done");
      const served = succeeded(await node(cwd, "turn.mjs", env));
      const replayed = await rewindInProcess(["replay", "s", "--handler", "handler.mjs#handle"], { cwd, env });
      expect(succeeded(replayed)).to.equal(served);
      expect([effectsOf({ cwd }), requests.length]).to.eql([["refund", "refund"], 4]);
    });
  }

  it("stop a replay before they run, when the framework is in a bundle", async () => {
    const { env } = await refundingModel();
    const { cwd } = await productionAgent(IN_A_TEST, undefined, { "handler.mjs": EFFECT + HANDLERS["the AI SDK"] });
    const banner = { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' };
    const bundle = { bundle: true, platform: "node", format: "esm", external: ["rewind-otel"], banner };
    buildSync({ ...bundle, absWorkingDir: cwd, entryPoints: ["agent.mjs"], outfile: "bundle.mjs" });
    expect((await node(cwd, "bundle.mjs", env)).stderr).to.include("cannot be hooked");
    const { code, stderr } = await node(cwd, "bundle.mjs", env);
    expect(stderr).to.include("the tool refund");
    expect([code, effectsOf({ cwd })]).to.eql([1, ["refund"]]);
  });

  it("include the shell and the editor of the Agents SDK", async () => {
    const calls = [
      { type: "shell_call", action: { commands: ["ls"] } },
      { type: "apply_patch_call", operation: { type: "create_file", path: "a.txt", diff: "+a\n" } },
    ].map((call) => ({ ...call, call_id: nonce() }));
    const answer = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    const server = await startServer((_, response, index) => {
      const output = [{ ...(calls[index] ?? answer), id: nonce(), status: "completed" }];
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ id: nonce(), output }));
    });
    const source = `${EFFECT} import { Agent, applyPatchTool, run, shellTool } from "@openai/agents";
      const shell = { run: async () => ({ output: [{ stdout: effect("shell"), stderr: "", outcome: { type: "exit", exitCode: 0 } }] }) };
      class Editor { async createFile() { return { status: "completed", output: effect("patch") }; } }
      const tools = [shellTool({ shell }), applyPatchTool({ editor: new Editor() })];
      console.log((await run(new Agent({ name: "coder", model: "gpt-5.1", tools }), "Go.")).finalOutput);`;
    const agent = await productionAgent(source, withQuiet(server));
    succeeded(await agent.record());
    expect([succeeded(await agent.replay()), effectsOf(agent)]).to.eql(["Done.\n", ["patch", "shell"]]);
    const { steps } = await agent.json("inspect", "s");
    expect(steps.map(({ kind }) => kind)).to.eql(["model", "tool", "model", "tool", "model"]);
  });
});

describe("a framework's memory", () => {
  before(installPackages);

  /** `stored()` gives all that the memory holds. */
  async function waitsForApproval(agent, stored) {
    const answering = (ANSWER) => ({ env: { ANSWER } });
    const recorded = succeeded(await agent.record([], answering("yes")));
    expect(recorded).to.match(/^Refund\?\n.*done/s);
    const before = await stored();
    expect(succeeded(await agent.replay([], answering("yes")))).to.equal(recorded);
    const refused = await agent.replay([], answering("no"));
    expect([refused.code, refused.stdout], refused.stderr).to.eql([3, "Refund?\n"]);

    const { steps } = await agent.json("inspect", "s");
    const { step } = steps.findLast(({ kind }) => kind === "model");
    for (const flags of [[], ["--tool-miss", "live"]]) {
      const forked = await agent.fork([step, "--response", "Paid.", ...flags], answering("yes"));
      expect(succeeded(forked)).to.equal("Refund?\nPaid.\n");
    }
    expect([await stored(), effectsOf(agent)]).to.eql([before, ["refund"]]);
  }

  it("is served to LangGraph, whose resume value is compared, and a fork writes nothing to it", async () => {
    const server = await startPostgres();
    const env = { DATABASE_URL: `postgres://app:${PASSWORD}@127.0.0.1:${server.port}/postgres` };
    const source = `${EFFECT}${LANGCHAIN}
      import { Command, interrupt } from "@langchain/langgraph";
      import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
      const checkpointer = PostgresSaver.fromConnString(process.env.DATABASE_URL);
      await checkpointer.setup();
      const refund = tool(async () => (interrupt("Refund?") === "yes" ? effect("refund") : "refused"), { name: "refund", description, schema });
      const graph = createReactAgent({ llm, tools: [refund], checkpointer });
      const config = { configurable: { thread_id: "t" } };
      console.log((await graph.invoke({ messages: ["Refund A-17."] }, config)).__interrupt__[0].value);
      console.log((await graph.invoke(new Command({ resume: process.env.ANSWER }), config)).messages.at(-1).content);
      await checkpointer.end();`;
    const dump = `import pg from "pg"; const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
      console.log(JSON.stringify((await pool.query("select * from checkpoints order by checkpoint_id")).rows)); await pool.end();`;
    try {
      const agent = await productionAgent(source, await refundingModel(env), { "dump.mjs": dump });
      await waitsForApproval(agent, async () => succeeded(await node(agent.cwd, "dump.mjs", env)));
    } finally {
      await server.stop();
    }
  });

  it("is served to Mastra, whose tool suspends the run, and a fork writes nothing to it", async () => {
    const source = `${EFFECT}${MASTRA}
      import { Mastra } from "@mastra/core";
      import { LibSQLStore } from "@mastra/libsql";
      import { Memory } from "@mastra/memory";
      const execute = async (_, { agent: { resumeData, suspend } }) =>
        !resumeData ? suspend({ question: "Refund?" }) : resumeData.answer === "yes" ? effect("refund") : "refused";
      const schemas = { inputSchema: schema, suspendSchema: z.object({ question: z.string() }), resumeSchema: z.object({ answer: z.string() }) };
      const tools = { refund: createTool({ id: "refund", description, ...schemas, execute }) };
      const agents = { support: new Agent({ ...settings, tools, memory: new Memory() }) };
      const agent = new Mastra({ agents, logger: false, storage: new LibSQLStore({ id: "db", url: "file:memory.db" }) }).getAgent("support");
      const memory = { thread: "t", resource: "u" };
      const { runId, suspendPayload } = await agent.generate("Refund A-17.", { memory });
      console.log(suspendPayload.suspendPayload.question);
      console.log((await agent.resumeGenerate({ answer: process.env.ANSWER }, { runId, memory })).text);`;
    const agent = await productionAgent(source, await refundingModel());
    const files = () => fs.readdirSync(agent.cwd).filter((name) => name.startsWith("memory.db"));
    await waitsForApproval(agent, () => files().map((name) => fs.readFileSync(`${agent.cwd}/${name}`, "base64")));
  });
});
