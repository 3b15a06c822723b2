import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { textOf, toolCallsOf } from "../../dist/src/providers/messages.js";
import { APIS, identifyCall } from "../../dist/src/providers/registry.js";
import { succeeded } from "../support/agent.js";
import { CLI, ROOT, rewindInProcess, rewindJson, tempDir } from "../support/cli.js";
import { API_KEY } from "../support/servers.js";
import { SOURCES } from "./python-frameworks/sources.js";
import { whileCollecting } from "./support/collect.js";
import { installPython } from "./support/install.js";
import { startModel } from "./support/model.js";
import { MODEL_URL, startNetwork } from "./support/network.js";

const MAIN = path.join(ROOT, "test/real/python-frameworks/main.py");
const ENV = {
  OPENAI_BASE_URL: `${MODEL_URL}/v1`,
  ANTHROPIC_BASE_URL: MODEL_URL,
  GOOGLE_GEMINI_BASE_URL: MODEL_URL,
  OPENAI_API_KEY: API_KEY,
  ANTHROPIC_API_KEY: API_KEY,
  GEMINI_API_KEY: API_KEY,
  OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
  PYTHONPYCACHEPREFIX: tempDir(),
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
  MLFLOW_DISABLE_TELEMETRY: "true",
  DO_NOT_TRACK: "1",
};

/** Ids are compared by the replay, in which the agent sends them back. */
const meaning = (message) => [textOf(message), toolCallsOf(message).map((call) => [call.name, call.arguments])];
const promptOf = ({ messages }) =>
  ["system", "user"].map((role) => textOf(messages.find((one) => one.role === role) ?? { parts: [] }));

function truthOf({ method, url, body, response }) {
  const { api } = identifyCall(method, new URL(url, MODEL_URL), body, APIS);
  return { request: api.parseRequest({ method, url, body }), response: api.parseResponse(Buffer.from(response)) };
}

describe("Python frameworks that send their traces to collect", function () {
  this.timeout(15 * 60_000);
  let network, model, cwd;
  const run = (command, env) => network.start(command, { cwd, env: { ...ENV, HOME: cwd, ...env } }).done;
  const rewind = (args, env) => run([process.execPath, CLI, ...args], env);
  const json = (...args) => rewindJson(args, { cwd });
  const collected = (command, env) =>
    whileCollecting(network, cwd, async (url) =>
      succeeded(await run(command, { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: url })),
    );

  beforeEach(async () => {
    network = await startNetwork();
    model = await startModel(network);
    cwd = tempDir();
  });
  afterEach(() => {
    model?.close();
    network?.close();
  });

  async function expectRead({ id, totals }, sent, { hasToolSpans, hasTrueCounts }) {
    const asked = sent.flatMap(({ response }) => toolCallsOf(response.messages[0]));
    expect(totals).to.include({ modelCalls: sent.length, toolCalls: hasToolSpans ? asked.length : 0, errors: 0 });
    const sum = (count) => sent.reduce((total, { response }) => total + (response.usage[count] ?? 0), 0);
    if (hasTrueCounts)
      expect(totals).to.include({ inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens") });

    const steps = (await json("inspect", id)).steps.filter(({ kind }) => kind === "model");
    for (const [index, { request, response }] of sent.entries()) {
      const shown = await json("show", id, steps[index].step);
      expect(promptOf(shown.request)).to.eql(promptOf(request));
      expect(shown.response.messages.map(meaning)).to.eql(response.messages.map(meaning));
    }
  }

  /** With no agent, so that the request is made from the span alone. */
  async function expectForked(id, original, hasTools) {
    const forked = await rewind(["fork", id, "0", "--set-message", "-1", "And in Oslo?"]);
    if (!hasTools) return void expect(forked.stderr).to.include("kept no tool definitions");
    succeeded(forked);
    const [{ request }] = model.exchanges.splice(0).map(truthOf);
    const schemas = ({ tools }) => tools.map(({ parameters }) => parameters.properties);
    expect([promptOf(request), schemas(request)]).to.eql([[promptOf(original)[0], "And in Oslo?"], schemas(original)]);
  }

  for (const { name, agent, packages, calls, env, tools, miscounts, noTools } of SOURCES) {
    it(`${name} is read as it was sent, forks and replays`, async () => {
      const command = [await installPython(packages), MAIN, agent, ...calls];
      const output = await collected(command, env);
      const truth = model.exchanges.splice(0).map(truthOf);

      // Anthropic's SDK has spans of its own, with no content. For a stream they share no id with LangChain's.
      const sessions = (await json("list")).filter(({ fidelity }) => agent !== "langgraph" || fidelity === "rebuilt");
      expect(sessions.map(({ fidelity }) => fidelity)).to.eql(calls.map(() => "rebuilt"));
      for (const call of calls) {
        const [session] = await json("list", "--grep", `(${call})`);
        const sent = truth.filter(({ request }) => promptOf(request)[1].endsWith(`(${call})`));
        await expectRead(session, sent, { hasToolSpans: tools, hasTrueCounts: !miscounts?.test(call) });
        await expectForked(session.id, sent[0].request, !noTools?.test(call));
        fs.appendFileSync(
          path.join(cwd, "all.jsonl"),
          succeeded(await rewindInProcess(["export", session.id], { cwd })),
        );
      }

      await json("import", "all.jsonl", "--id", "all");
      const replay = (more, flags = ["--proxy", "--run-effects"]) =>
        rewind(["replay", "all", ...flags, "--", ...command], {
          OPENAI_AGENTS_DISABLE_TRACING: "1",
          ...more,
        });
      expect(succeeded(await replay())).to.equal(output);
      expect(succeeded(await replay({}, []))).to.equal(output);
      expect(await replay({ QUESTION: "Will it snow?" })).to.include({ code: 3, stdout: "" });
      expect(model.exchanges).to.eql([]);
    });
  }

  for (const { name, packages, env } of SOURCES.filter(({ agent }) => agent === "langgraph")) {
    it(`${name} shows a chain's documents, and its error once`, async () => {
      await collected([await installPython(packages), MAIN, "failing_chain", "chat"], env);
      const [{ id, totals }] = await json("list", "--errors", "--grep", "the forecast has no date");
      expect(totals).to.include({ modelCalls: 1, errors: 1 });
      const retriever = (await json("inspect", id)).groups.find(({ kind }) => kind === "retriever");
      const { documents } = await json("show", id, retriever.id);
      expect(documents.map(({ content }) => content)).to.eql(["April is wet."]);
    });
  }
});
