import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { agentProject } from "../support/agent.js";
import { EFFECT, runsOnce, toolNames } from "../support/effects.js";
import { MCP_SERVER } from "../support/mcp-server.js";
import { echo, nonce, startProvider } from "../support/servers.js";
import { INSTALL_TIMEOUT_MS, installedAgents } from "./support/corpus.js";

const env = { OPENAI_AGENTS_DISABLE_TRACING: "1" };
const PRELUDE = `${EFFECT}
const prompt = [new Date().toISOString(), Math.random(), crypto.randomUUID()].join(" ");
const schema = z.object({ line: z.string() });
const work = (name) => (effect(name), name + " " + Math.random());
`;

/** Asks for each tool on offer at once, then repeats all the results. */
function useEveryTool(request) {
  const results = request.messages.flatMap(({ parts }) => parts).filter(({ type }) => type === "tool_call_response");
  if (!request.tools?.length) return echo(request);
  if (results.length > 0) return `${JSON.stringify(results)} ${nonce()}`;
  return request.tools.map(({ name }) => ({ type: "tool_call", id: `c${nonce()}`, name, arguments: { line: "hi" } }));
}

/** Each agent is its imports and its body, so that it can be written for either module system. */
const VERCEL = {
  imports: {
    ai: "generateText, streamText, tool, dynamicTool, stepCountIs, ToolLoopAgent",
    "@ai-sdk/openai": "openai",
  },
  effects: ["append", "append", "append", "append", "dynamic", "plain", "steps", "fails", "delegate"],
  body: `const settings = { model: openai.chat("gpt-4o-mini"), stopWhen: stepCountIs(3) };
    const append = tool({ description: "Appends", inputSchema: schema, execute: async () => work("append") });
    const result = streamText({ ...settings, prompt, tools: {
      append,
      dynamic: dynamicTool({ inputSchema: schema, execute: () => work("dynamic") }),
      plain: { inputSchema: schema, execute: () => work("plain") },
      steps: tool({ inputSchema: schema, async *execute() { yield "begun"; yield work("steps"); } }),
      fails: tool({ inputSchema: schema, execute: async () => { throw new RangeError(work("fails")); } }),
      delegate: tool({ inputSchema: schema, execute: async () =>
        work("delegate") + (await generateText({ ...settings, prompt: "sub", tools: { inner: append } })).text }),
    } });
    for await (const part of result.fullStream) if (/tool-(result|error)/.test(part.type)) console.log(part.output ?? String(part.error));
    console.log(prompt, await result.text, await append.execute({ line: "direct" }, {}));
    console.log((await new ToolLoopAgent({ ...settings, tools: { renamed: append } }).generate({ prompt })).text);`,
  tools: ["append", "dynamic", "plain", "steps", "fails", "delegate", "inner", "Appends", "renamed"],
  prints: ["begun", "RangeError: fails"],
};

const LANGCHAIN = {
  imports: {
    langchain: "createAgent, tool, ToolMessage",
    "@langchain/core/tools": "tool as coreTool, StructuredTool",
    "@langchain/langgraph": "Command, MemorySaver, interrupt",
    "@langchain/openai": "ChatOpenAI",
  },
  effects: ["append", "artifact", "message", "command", "steps", "fails", "subclass", "delegate", "approve"],
  body: `const model = new ChatOpenAI({ model: "gpt-4o-mini" });
    const message = (name, { toolCall }) => new ToolMessage({ content: work(name), tool_call_id: toolCall.id, status: "error" });
    class Subclass extends StructuredTool { name = "subclass"; description = "d"; schema = schema; async _call() { return work("subclass"); } }
    const tools = [
      tool(async () => work("append"), { name: "append", schema }),
      coreTool(() => [work("artifact"), { at: new Date() }], { name: "artifact", schema, responseFormat: "content_and_artifact" }),
      tool((_, config) => message("message", config), { name: "message", schema }),
      tool((_, config) => new Command({ update: { note: "noted", messages: [message("command", config)] } }), { name: "command", schema }),
      tool(async function* () { yield "begun"; return work("steps"); }, { name: "steps", schema }),
      tool(() => { throw new RangeError(work("fails")); }, { name: "fails", schema }),
      tool(async () => work("delegate") + (await model.invoke("sub")).content, { name: "delegate", schema }),
      new Subclass(),
    ];
    const input = { messages: [{ role: "user", content: prompt }] };
    const state = await createAgent({ model, tools, stateSchema: z.object({ note: z.string().optional() }) }).invoke(input);
    console.log(state.note, state.messages.map((m) => [m.constructor.name, m.id, m.content, m.status, m.artifact]));
    const approve = tool(() => interrupt({ question: "sure?" }) + work("approve"), { name: "approve", schema });
    const careful = createAgent({ model, tools: [approve], checkpointer: new MemorySaver() });
    const thread = { configurable: { thread_id: "t" } };
    console.log((await careful.invoke(input, thread)).__interrupt__);
    console.log((await careful.invoke(new Command({ resume: "yes-" }), thread)).messages.at(-1).content);`,
  tools: ["append", "artifact", "message", "command", "steps", "fails", "delegate", "subclass", "approve", "approve"],
  prints: ["noted", "steps 0.", "sure?", "yes-approve", "at: 2"],
};

const AGENTS_SDK = {
  imports: { "@openai/agents": "Agent, run, tool", "@openai/agents-core": "tool as coreTool" },
  effects: ["append", "fails", "delegate"],
  body: `const model = "gpt-4o-mini";
    const helper = new Agent({ name: "helper", model });
    const tools = [
      tool({ name: "append line", description: "d", parameters: schema, execute: async () => work("append") }),
      coreTool({ description: "d", parameters: schema, errorFunction: (_, error) => String(error),
        execute: async function fails() { throw new RangeError(work("fails")); } }),
      tool({ name: "delegate", description: "d", parameters: schema, execute: async () => work("delegate") + (await run(helper, "sub")).finalOutput }),
    ];
    console.log(prompt, (await run(new Agent({ name: "main", model, tools }), prompt, { context: { pid: process.pid } })).finalOutput);`,
  tools: ["append_line", "fails", "delegate"],
  prints: ["RangeError: fails", "You said sub"],
};

function sourceOf({ imports, body }, commonJs) {
  const lines = Object.entries({ zod: "z", ...imports }).map(([from, names]) =>
    commonJs ? `const { ${names.replace(" as ", ": ")} } = require("${from}");` : `import { ${names} } from "${from}";`,
  );
  return `${lines.join("\n")}\n${PRELUDE}\n(async () => { ${body} })();`;
}

describe("tools in frameworks", () => {
  let packages;
  before(async function () {
    this.timeout(INSTALL_TIMEOUT_MS);
    packages = fs.realpathSync(path.join(await installedAgents(), "node_modules"));
  });

  /** A project that sees the frameworks first, and our own development dependencies behind them. */
  async function frameworkProject(files, ...command) {
    const agent = agentProject("", await startProvider(useEveryTool), { files, command: ["node", ...command] });
    for (const name of fs.readdirSync(packages)) {
      if (name !== "@modelcontextprotocol")
        fs.symlinkSync(path.join(packages, name), path.join(agent.cwd, "node_modules", name));
    }
    return agent;
  }

  const OTEL_HOOK = `import { register } from "node:module"; register("import-in-the-middle/hook.mjs", import.meta.url);`;
  const WAYS = [
    { way: "ES modules [both Nodes]", file: "main.mjs", replays: 3 },
    { way: "CommonJS", file: "main.cjs" },
  ];
  // These test our hooks beside another loader, which one framework shows as well as three.
  const LOADERS = [
    { way: "tsx", file: "main.mts", flags: ["--import", "tsx"] },
    { way: "OpenTelemetry's loader hook", file: "main.mjs", flags: ["--import", "./otel.mjs"] },
  ];
  for (const [name, framework] of Object.entries({ VERCEL, LANGCHAIN, AGENTS_SDK })) {
    for (const { way, file, flags = [], replays } of framework === VERCEL ? [...WAYS, ...LOADERS] : WAYS) {
      it(`${name} with ${way}: each runs once, under its own name`, async () => {
        const files = { [file]: sourceOf(framework, file.endsWith(".cjs")), "otel.mjs": OTEL_HOOK };
        const agent = await frameworkProject(files, ...flags, file);
        const { stdout, stderr } = await runsOnce(agent, framework.effects, { replays, env });
        expect(stderr).not.to.include("warning:");
        for (const text of framework.prints) expect(stdout).to.include(text);
        expect(await toolNames(agent)).to.have.members(framework.tools);
      });
    }
  }

  it("serves an MCP server that the Agents SDK connects to, alone and inside a tool", async () => {
    const body = `const server = new MCPServerStdio({ command: "node", args: ["server.mjs"] });
      await server.connect();
      const outer = tool({ name: "outer", description: "d", parameters: schema, execute: (args) => server.callTool("append", args) });
      console.log((await run(new Agent({ name: "a", model: "gpt-4o-mini", tools: [outer], mcpServers: [server] }), prompt)).finalOutput);
      await server.close();`;
    const main = sourceOf({ imports: { "@openai/agents": "Agent, run, tool, MCPServerStdio" }, body });
    const agent = await frameworkProject({ "main.mjs": main, "server.mjs": MCP_SERVER }, "main.mjs");
    const recorded = await agent.record([], { env });
    expect(recorded.stdout, recorded.stderr).to.include("hi 0.");
    const effects = fs.readFileSync(path.join(agent.cwd, "effects"), "utf8");
    expect(effects.match(/append/g)).to.have.length(2);
    for (const _ of [1, 2, 3]) expect(await agent.replay([], { env })).to.include({ code: 0, stdout: recorded.stdout });
    expect(fs.readFileSync(path.join(agent.cwd, "effects"), "utf8")).to.equal(effects);
  });

  for (const [sdk, name, create] of [
    ["openai", "OpenAI", "chat.completions.create"],
    ["@anthropic-ai/sdk", "Anthropic", "messages.create"],
  ]) {
    it(`${sdk} replays a prompt with a time, a random number and a UUID [both Nodes]`, async () => {
      const body = `const messages = [{ role: "user", content: prompt }];
        console.log(JSON.stringify(await new ${name}().${create}({ model: "m", max_tokens: 9, messages })));`;
      const agent = await frameworkProject({ "main.mjs": sourceOf({ imports: { [sdk]: name }, body }) }, "main.mjs");
      expect((await runsOnce(agent, [])).stdout).to.match(/You said \d{4}-\S+ 0\.\d+ [\da-f-]{36}/);
    });
  }
});
