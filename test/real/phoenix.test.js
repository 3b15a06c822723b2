import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { agentProject, succeeded } from "../support/agent.js";
import { CLI, ROOT, start, tempDir, writeFiles } from "../support/cli.js";
import { answerModel, nonce, startServer } from "../support/servers.js";
import { installPython } from "./support/install.js";
import { startNetwork } from "./support/network.js";

/** Phoenix does not start with the SDK's next minor version. */
const PACKAGES = ["arize-phoenix==20.26.1", "opentelemetry-sdk==1.45.0"];
const PHOENIX_URL = "http://127.0.0.1:6006";
const FORMS = ["rest.json", "rest-otlp.json", "page.jsonl", "page-otlp.json", "columns.json", "records.jsonl"];

const AGENT = `
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { wrapTool } from "rewind-otel";
const weather = wrapTool("weather", async ({ city }) => ({ city, degrees: Math.random() }));
const [openai, model] = [new OpenAI(), "gpt-4o-mini"];
const tools = [{ type: "function", function: { name: "weather", parameters: { type: "object" } } }];
const messages = [{ role: "system", content: "Be brief." }, { role: "user", content: "Weather in Zürich?" }];
const { message } = (await openai.chat.completions.create({ model, messages, tools })).choices[0];
const [call] = message.tool_calls;
const content = JSON.stringify(await weather(JSON.parse(call.function.arguments)));
messages.push(message, { role: "tool", tool_call_id: call.id, content });
const answer = await openai.chat.completions.stream({ model, messages, tools, stream_options: { include_usage: true } }).finalContent();
const request = { model: "claude-sonnet-4-6", max_tokens: 99, messages: [{ role: "user", content: answer }] };
const review = (await new Anthropic().messages.create(request)).content[0].text;
console.log(JSON.stringify({ id: call.id, content, answer, review, now: Date.now() }));
`;

function startModels() {
  return startServer((request, response) => {
    if (!request.url.includes("/messages")) {
      const call = { type: "tool_call", name: "weather", arguments: { city: "Zürich" } };
      return answerModel(request, response, ({ stream }) => (stream ? `Mild (${nonce()})` : [call]));
    }
    const usage = { input_tokens: 5, cache_read_input_tokens: 70, cache_creation_input_tokens: 25, output_tokens: 9 };
    const content = [{ type: "text", text: `Agreed (${nonce()})` }];
    const message = { type: "message", role: "assistant", model: "claude-sonnet-4-6", stop_reason: "end_turn" };
    response.setHeader("content-type", "application/json").end(JSON.stringify({ ...message, content, usage }));
  });
}

describe("Arize Phoenix", function () {
  this.timeout(15 * 60_000);
  let network, phoenix, agent, recorded;
  const saved = (name) => fs.readFileSync(path.join(agent.cwd, name), "utf8");

  before(async () => {
    const python = await installPython(PACKAGES);
    network = await startNetwork();
    const home = tempDir();
    const env = {
      HOME: home,
      PHOENIX_WORKING_DIR: home,
      // Its gRPC port takes no such setting, and is confined by the namespace alone.
      PHOENIX_HOST: "127.0.0.1",
      PHOENIX_TELEMETRY_ENABLED: "false",
      PHOENIX_ALLOW_EXTERNAL_RESOURCES: "false",
      PHOENIX_DISABLE_AGENT_ASSISTANT: "true",
      PHOENIX_ENABLE_MCP_SERVER: "false",
    };
    agent = agentProject(AGENT, await startModels());
    const [enter, ...flags] = network.enter;
    const inside = (...command) => start(enter, [...flags, ...command], { cwd: agent.cwd, env });
    phoenix = inside(python, "-m", "phoenix.server.main", "serve");
    recorded = succeeded(await agent.record());
    await phoenix.printed("Uvicorn running on");

    const sent = await inside(process.execPath, CLI, "export", "s", "--otlp", PHOENIX_URL, "--json").done;
    expect(sent.stderr).to.equal("");
    const { spans } = JSON.parse(succeeded(sent));
    succeeded(await inside(python, path.join(ROOT, "test/real/phoenix/download.py"), PHOENIX_URL, String(spans)).done);
  });

  after(async () => {
    phoenix?.child.kill();
    await phoenix?.done;
    network?.close();
  });

  it("shows a recording's messages, tool calls and tokens", () => {
    const { id, content, answer, review } = JSON.parse(recorded);
    const spans = JSON.parse(saved("rest.json")).data.toSorted((a, b) => a.start_time.localeCompare(b.start_time));
    const calls = spans.filter(({ span_kind }) => ["LLM", "TOOL"].includes(span_kind));
    expect(calls.map(({ span_kind }) => span_kind)).to.eql(["LLM", "TOOL", "LLM", "LLM"]);
    const [asked, tool, answered, reviewed] = calls.map(({ attributes }) => attributes);

    const call = "llm.output_messages.0.message.tool_calls.0.tool_call";
    expect(asked).to.include({
      "llm.model_name": "gpt-4o-mini",
      "llm.provider": "openai",
      "llm.input_messages.0.message.role": "system",
      "llm.input_messages.0.message.content": "Be brief.",
      "llm.input_messages.1.message.content": "Weather in Zürich?",
      [`${call}.id`]: id,
      [`${call}.function.name`]: "weather",
    });
    expect(JSON.parse(asked[`${call}.function.arguments`])).to.eql({ city: "Zürich" });
    expect(JSON.parse(asked["llm.tools.0.tool.json_schema"]).function.name).to.equal("weather");
    expect(tool).to.include({ "tool.name": "weather", "tool.parameters.city": "Zürich", "output.value": content });
    expect(answered).to.include({
      "llm.input_messages.2.message.tool_calls.0.tool_call.id": id,
      "llm.input_messages.3.message.tool_call_id": id,
      "llm.input_messages.3.message.content": content,
      "llm.output_messages.0.message.content": answer,
      "llm.token_count.prompt": 120,
      "llm.token_count.completion": 30,
    });
    expect(reviewed).to.include({
      "llm.output_messages.0.message.content": review,
      "llm.token_count.prompt": 100,
      "llm.token_count.prompt_details.cache_read": 70,
      "llm.token_count.prompt_details.cache_write": 25,
      "llm.token_count.completion": 9,
    });
  });

  for (const form of FORMS) {
    it(`gives back an exact recording in ${form}`, async () => {
      const store = ["--store", tempDir()];
      const [session, ...others] = await agent.json("import", form, ...store);
      expect([session.id, session.fidelity, session.stepCount, others]).to.eql(["s", "exact", 4, []]);
      expect(succeeded(await agent.replay(store))).to.equal(recorded);
    });
  }

  it("gives an incomplete session when a download lacks any one span", async () => {
    const lines = saved("page.jsonl").trim().split("\n");
    for (const left of lines.keys()) {
      writeFiles(agent.cwd, { "part.jsonl": lines.toSpliced(left, 1).join("\n") });
      const [session] = await agent.json("import", "part.jsonl", "--store", tempDir());
      expect(session.fidelity, `without span ${left}`).to.equal("incomplete");
    }
  });
});
