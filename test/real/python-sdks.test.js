import { randomInt } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { succeeded } from "../support/agent.js";
import { CLI, ROOT, rewindJson, tempDir } from "../support/cli.js";
import { API_KEY, echo } from "../support/servers.js";
import { installPython } from "./support/install.js";
import { startModel } from "./support/model.js";
import { MODEL_URL, startNetwork } from "./support/network.js";

const AGENTS = path.join(ROOT, "test/real/python-sdks");
const PACKAGES = [
  "aiohttp==3.14.5",
  "anthropic==2.25.0",
  "fastmcp==4.1.6",
  "google-genai==3.12.0",
  "httpx==0.29.0",
  "langchain==1.7.1",
  "langchain-core==1.9.8",
  "langchain-openai==1.8.11",
  "langgraph==1.3.6",
  "mcp==2.4.1",
  "openai==3.77.0",
  "openai-agents==0.30.0",
  "opentelemetry-exporter-otlp-proto-http==1.46.2",
  "pydantic-ai-slim==2.85.0",
];
const ENV = {
  OPENAI_BASE_URL: `${MODEL_URL}/v1`,
  ANTHROPIC_BASE_URL: MODEL_URL,
  GOOGLE_GEMINI_BASE_URL: MODEL_URL,
  SHOP_URL: `${MODEL_URL}/orders`,
  OPENAI_API_KEY: API_KEY,
  ANTHROPIC_API_KEY: API_KEY,
  GEMINI_API_KEY: API_KEY,
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  FASTMCP_CHECK_FOR_UPDATES: "off",
  DO_NOT_TRACK: "1",
  PYTHONPYCACHEPREFIX: tempDir(),
};
const FRAMEWORKS = ["langchain", "agents", "pydantic_ai"];
/** Takes any upload, and prints it. */
const TRACE_SERVER = `require("node:http")
  .createServer((request, response) => {
    if (request.method === "POST") console.log("upload", request.url);
    request.resume().on("end", () => response.end("{}"));
  })
  .listen(18081, "127.0.0.1", () => console.log("listening"));`;
const EDIT = "Answer in French.";

/** Calls the tools that the question lists, or else `weather`, and then repeats their results. Its delays vary. */
async function answer(request) {
  await sleep(randomInt(30));
  const parts = (role) => request.messages.filter((one) => one.role === role).flatMap((one) => one.parts);
  if (request.tools.length === 0) return echo(request);
  if (parts("tool").length > 0)
    return `I was told ${parts("tool")
      .map(({ response }) => response)
      .join("; ")}`;
  const [{ content }] = parts("user");
  const calls = content.startsWith("[") ? JSON.parse(content) : [["weather", { city: "Paris" }]];
  return calls.map(([name, input]) => ({ type: "tool_call", name, arguments: input }));
}

describe("Python agents on the real SDKs and frameworks", function () {
  this.timeout(15 * 60_000);
  let python, network, model, cwd;
  const start = (command, env) => network.start(command, { cwd, env: { ...ENV, HOME: cwd, ...env } });
  const commandOf = ([script, ...args]) => [python, path.join(AGENTS, script), ...args];
  const rewind = (args, agent, env) => start([process.execPath, CLI, ...args, "--", ...commandOf(agent)], env).done;
  const json = (...args) => rewindJson(args, { cwd });
  const orders = () => model.exchanges.filter(({ url }) => url === "/orders");

  before(async () => {
    python = await installPython(PACKAGES);
  });
  beforeEach(async () => {
    network = await startNetwork();
    model = await startModel(network, answer);
    cwd = tempDir();
  });
  afterEach(() => {
    model?.close();
    network?.close();
  });

  /** Records, replays, and expects the same output with no request. Gives that output. */
  async function roundTrip(agent, { id = "s", env } = {}) {
    const recorded = await rewind(["record", "--id", id], agent, env);
    succeeded(recorded);
    expect(recorded.stderr).not.to.include("warning:");
    const requests = model.exchanges.length;
    expect(succeeded(await rewind(["replay", id], agent, env))).to.equal(recorded.stdout);
    expect(model.exchanges).to.have.length(requests);
    return recorded.stdout;
  }

  /** Each tool step's name and input, with those that are inside another. */
  async function toolSteps() {
    const steps = (await json("inspect", "s")).steps.filter(({ kind }) => kind === "tool");
    const found = [];
    for (const { step, name } of steps) found.push([name, (await json("show", "s", step)).request.json]);
    return found;
  }

  /** Every model call from the first is live, and the tools are served. Gives the edited request that has their results. */
  async function expectFork(agent) {
    const [requests, effects] = [model.exchanges.length, orders().length];
    const { step } = (await json("inspect", "s")).steps.find(({ kind }) => kind === "model");
    succeeded(await rewind(["fork", "s", String(step), "--system", EDIT], agent));
    const [, told] = model.exchanges.slice(requests).filter(({ body }) => body.includes(EDIT));
    expect(orders()).to.have.length(effects);
    return told.body;
  }

  async function expectWeatherOnce(agent) {
    await roundTrip(agent);
    const [receipt] = /receipt \w{32}/.exec(model.exchanges.at(-1).body);
    expect(await expectFork(agent)).to.include(receipt);
    expect(orders()).to.have.length(1);
  }

  const sdks = ["openai", "anthropic", "google"].flatMap((vendor) =>
    ["sync", "async"].flatMap((kind) => ["whole", "stream"].map((form) => ["sdks.py", vendor, kind, form])),
  );
  const frameworks = FRAMEWORKS.flatMap((name) => [
    ["frameworks.py", name, "sync", "whole"],
    ["frameworks.py", name, "async", "stream"],
  ]);
  for (const agent of [...sdks, ...frameworks]) {
    it(`${agent.slice(1).join(" ")} replays and forks, with its tool's effect once`, async () => {
      await expectWeatherOnce(agent);
      expect(await toolSteps()).to.eql([["weather", { city: "Paris" }]]);
    });
  }

  const withItems = (...names) => names.map((name) => [name, { item: name }]);

  it("serves each kind of LangChain tool, also in a fork whose calls have other ids", async () => {
    const output = await roundTrip(["langchain_tools.py"]);
    expect(output)
      .to.match(/refuses error 'refused/)
      .and.match(/invalid error .*is unknown/);
    const each = withItems("subclass", "both", "command", "message", "artifact", "refuses", "invalid");
    expect(await toolSteps()).to.have.deep.members([...each, ...each, ["single", { input: "single" }]]);
    const { messages } = JSON.parse(await expectFork(["langchain_tools.py"]));
    const asked = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    expect(messages.flatMap(({ tool_call_id = [] }) => tool_call_id)).to.have.members(asked);
    expect(orders()).to.have.length(15);
  });

  for (const style of ["by-value", "by-id"]) {
    it(`serves LangGraph's interrupts, and drifts on another answer, ${style}`, async () => {
      const agent = ["langgraph_approval.py", style, "yes"];
      expect(await roundTrip([...agent, "yes"])).to.match(/^Buy it\?\nReally\?\nI was told .*\w{32}/);
      const changed = await rewind(["replay", "s"], [...agent, "no"]);
      expect(changed).to.include({ code: 3, stdout: "Buy it?\nReally?\n" });
      expect(changed.stderr).to.include("$resume");
      expect(orders()).to.have.length(1);
    });
  }

  it("serves the shell that LangChain keeps open, as a command", async () => {
    expect(await roundTrip(["langchain_shell.py"])).to.match(/I was told \d+/);
    expect(fs.readFileSync(path.join(cwd, "effects"), "utf8")).to.equal("ran\n");
  });

  it("serves each kind of the Agents SDK's tools, and runs an agent that is a tool again", async () => {
    expect(await roundTrip(["agents_tools.py"])).to.match(/True, \w{32}/);
    expect(await toolSteps()).to.have.deep.members([
      ["with_context", { item: "a" }],
      ["refuses", { item: "b" }],
      ["by_hand", { city: "c" }],
      ["weather", { city: "d" }],
      ["shell", { commands: ["ls"], timeout_ms: null, max_output_length: null }],
      ["apply_patch", { type: "create_file", path: "a", diff: "+a", move_to: null }],
      ["custom", { input: "free text" }],
      ["computer", { action: { type: "wait" } }],
    ]);
    await expectFork(["agents_tools.py"]);
    expect(orders()).to.have.length(8);
  });

  it("serves each kind of Pydantic AI's tools, and drifts on another approval", async () => {
    const agent = ["pydantic_tools.py", "fine"];
    expect(await roundTrip(agent))
      .to.include("{'why': 'dear'}")
      .and.include("Try again");
    expect(await toolSteps()).to.have.deep.members([
      ...withItems("built", "shop_buy", "with_context", "retries", "defers", "asks"),
      ["asks", { item: "asks", $approved: { note: "fine" } }],
    ]);
    const changed = await rewind(["replay", "s"], ["pydantic_tools.py", "only half"]);
    expect(changed.code).to.equal(3);
    expect(changed.stderr).to.include("$approved");
    await expectFork(agent);
    expect(orders()).to.have.length(6);
  });

  for (const framework of FRAMEWORKS) {
    it(`${framework} replays and forks with an MCP server over stdio`, () =>
      expectWeatherOnce(["mcp_clients.py", framework]));

    it(`${framework} replays and forks with an MCP server over HTTP`, async () => {
      const server = start(commandOf(["mcp_server.py", "18081"]));
      try {
        await server.printed("Uvicorn running");
        await expectWeatherOnce(["mcp_clients.py", framework, "http://127.0.0.1:18081/mcp"]);
        expect(await toolSteps()).to.deep.include(["weather", { city: "Paris" }]);
      } finally {
        server.child.kill("SIGKILL");
      }
    });

    it(`${framework} uploads its traces when recorded, and they are no steps and are not sent again`, async () => {
      const [agent, env] = [["traced.py", framework, "sync", "whole"], { TRACES_URL: "http://127.0.0.1:18081" }];
      const uploadsOf = async (...args) => {
        const server = start([process.execPath, "--eval", TRACE_SERVER]);
        await server.printed("listening");
        const run = await rewind(args, agent, env).finally(() => server.child.kill());
        expect(run.stderr).not.to.include("warning:");
        return { output: succeeded(run), hasUploads: (await server.done).stdout.includes("upload") };
      };
      const recorded = await uploadsOf("record", "--id", "s");
      expect(recorded.hasUploads).to.equal(true);
      const { steps } = await json("inspect", "s");
      expect(steps.map(({ kind }) => kind).filter((kind) => kind !== "process")).to.eql([
        "model",
        "tool",
        "http",
        "model",
      ]);
      expect(await uploadsOf("replay", "s")).to.eql({ ...recorded, hasUploads: false });
    });
  }

  it("captures the tools of frameworks that were imported first, and only in a session", async () => {
    const run = await start(commandOf(["imported_late.py"]), { PYTHONPATH: path.join(ROOT, "python") }).done;
    expect(succeeded(run)).to.equal("weather weather weather\n");
    expect(run.stderr).not.to.include("warning:");
    expect(orders()).to.have.length(9);
  });

  it("warns of a version that it cannot hook, whose tool then runs again with its calls served", async () => {
    const old = await installPython(["httpx==0.29.0", "langchain-core==0.3.86"]);
    const run = (...args) => start([process.execPath, CLI, ...args, "--", old, path.join(AGENTS, "one_tool.py")]).done;
    const recorded = await run("record", "--id", "s");
    expect(recorded.stderr).to.include("a tool is not a step");
    expect(succeeded(await run("replay", "s"))).to.equal(succeeded(recorded));
    expect(orders()).to.have.length(1);
  });

  it("repeats the order of racing calls and tools, twenty times in twenty", async () => {
    const seen = new Set();
    for (let round = 0; round < 20; round++)
      seen.add((await roundTrip(["race.py"], { id: `round-${round}` })).split("\n")[0]);
    expect(seen.size, "the calls did race").to.be.above(1);
    expect(orders()).to.have.length(20 * 3);
  }).timeout(60 * 60_000);
});
