import { expect } from "chai";
import { convertRequest } from "../../dist/src/providers/conversion.js";
import { withSettings } from "../../dist/src/providers/fitting.js";
import { APIS } from "../../dist/src/providers/registry.js";
import { wireApiOf } from "../../dist/src/providers/wire-api.js";

const api = (name) => APIS.find(({ id }) => id.includes(name));
const messages = [{ role: "user", content: "Hi" }];
const contents = [{ role: "user", parts: [{ text: "Hi" }] }];
const URLS = { gemini: "/models/m:generateContent", converse: "/model/m/converse" };

/** The body that is sent, and the paths that are listed as changed. */
function run(name, body, change) {
  const paths = [];
  const request = { method: "POST", url: URLS[name] ?? "/", body: JSON.stringify(body) };
  return [JSON.parse(change(request, (path) => paths.push(path)).body), paths];
}
const fitted = (name, model, body, overrides = {}) =>
  run(name, body, (request, note) => withSettings(api(name), request, [overrides], model, note));
const converted = (from, to, body, overrides = {}) =>
  run(from, body, (request, note) => convertRequest(api(from), api(to), request, [overrides], note).request);

describe("fitting a request to its model", () => {
  const budget = (budget_tokens) => ({ type: "enabled", budget_tokens });
  // biome-ignore format: a table
  const CHANGED = [
    ["chat", "gpt-5-mini", { temperature: 0, top_p: 1, max_tokens: 9, seed: 1 }, { seed: 1, max_completion_tokens: 9 }],
    ["chat", "gpt-5.2", { temperature: 0, reasoning_effort: "high" }, { reasoning_effort: "high" }],
    ["chat", "o3", { reasoning_effort: "minimal", stop: ["."] }, {}],
    ["chat", "gpt-4o-mini", { max_tokens: 64_000, reasoning_effort: "low" }, { max_tokens: 16_384 }],
    ["responses", "gpt-4.1", { reasoning: { effort: "low" }, text: { verbosity: "low" } }, {}],
    ["messages", "claude-opus-4-7", { temperature: 0, thinking: budget(2000) }, { thinking: { type: "adaptive" } }],
    ["messages", "claude-sonnet-5-5", { thinking: { type: "disabled" } }, {}],
    ["messages", "claude-haiku-4-5-20251001", { temperature: 2, top_p: 1 }, { temperature: 1 }],
    ["messages", "claude-sonnet-4-20250514", { max_tokens: 8000, thinking: { type: "adaptive" } }, { max_tokens: 8000, thinking: budget(4000) }],
    ["messages", "claude-opus-4-1", { max_tokens: 64_000, thinking: budget(40_000) }, { max_tokens: 32_000, thinking: budget(31_999) }],
    ["converse", "us.anthropic.claude-sonnet-5-v1:0", { inferenceConfig: { temperature: 0, maxTokens: 9 } }, { inferenceConfig: { maxTokens: 9 } }],
    ["gemini", "gemini-2.0-flash", { generation_config: { max_output_tokens: 9000 } }, { generation_config: { max_output_tokens: 8192 } }],
  ];
  for (const [name, model, body, expected] of CHANGED) {
    it(`changes and lists what ${model} refuses`, () => {
      const [sent, paths] = fitted(name, model, body);
      expect(sent).to.eql(expected);
      expect(paths).to.not.eql([]);
      expect(fitted(name, model, sent)).to.eql([sent, []]);
    });
  }

  it("leaves alone what the model takes, and all for a model that it does not know", () => {
    const body = { temperature: 0, max_completion_tokens: 9000 };
    for (const model of [
      "gpt-5.1",
      "gpt-4o",
      "gpt-5-chat-latest",
      "openai/gpt-5",
      "anthropic/claude-sonnet-5",
      "llama3",
    ])
      expect(fitted("chat", model, body), model).to.eql([body, []]);
    expect(fitted("messages", "claude-opus-4-6", { temperature: 0, max_tokens: 100_000 })[1]).to.eql([]);
  });

  it("sends what the user set as it is, wherever the API keeps it", () => {
    expect(fitted("chat", "gpt-5", {}, { set: { temperature: 0 } })).to.eql([{ temperature: 0 }, []]);
    const set = { temperature: 1, "options.num_ctx": 9 };
    expect(fitted("ollama-chat", undefined, { think: true }, { set, unset: ["think", "topp"] })).to.eql([
      { options: { temperature: 1, num_ctx: 9 } },
      ["topp"],
    ]);
    expect(() => fitted("chat", undefined, { model: "m" }, { set: { "model.x": 1 } })).to.throw("Cannot set");
    fitted("chat", undefined, {}, { set: { "__proto__.polluted": 1 } });
    expect({}.polluted).to.equal(undefined);
  });

  it("refuses a forced tool call for a model that cannot be forced, until it is unset", () => {
    const body = { tool_choice: { type: "any" } };
    expect(() => fitted("messages", "claude-opus-5-5", body)).to.throw("cannot be made to");
    expect(fitted("messages", "claude-opus-5-5", body, { unset: ["tool_choice"] })).to.eql([{}, []]);
  });
});

describe("converting a request", () => {
  const format = (schema) => ({ type: "json_schema", json_schema: { name: "a", schema } });
  const tools = [{ type: "function", function: { name: "f" } }];

  it("carries the settings that the target has, and lists the others", () => {
    const body = { model: "m", messages, top_p: 0.5, seed: 7, logit_bias: { 1: 1 }, user: "u", logprobs: false };
    const [sent, paths] = converted("chat", "gemini", body);
    expect([sent.generationConfig, paths]).to.eql([{ topP: 0.5, seed: 7 }, ["api", "logit_bias"]]);
    expect(converted("chat", "messages", body)[1]).to.eql(["api", "logit_bias", "seed", "max_tokens"]);
    expect(converted("chat", "ollama-chat", body, { set: { seed: 1 } })[0].options).to.eql({ top_p: 0.5, seed: 1 });
  });

  it("closes a schema for Claude, and keeps properties that are named like keywords", () => {
    const schema = { type: "object", properties: { minimum: { type: "integer", minimum: 0 } } };
    const [sent, paths] = converted("chat", "messages", {
      model: "claude-haiku-4-5",
      messages,
      response_format: format(schema),
    });
    const properties = { minimum: { type: "integer", description: '{"minimum":0}' } };
    expect(sent.output_config.format.schema).to.eql({ type: "object", properties, additionalProperties: false });
    expect(paths).to.include("JSON format");
  });

  it("writes Gemini's own schemas as JSON Schema, and pairs its results with calls by name", () => {
    const parameters = { type: "OBJECT", properties: { type: { type: "STRING", nullable: true } } };
    const calls = { role: "model", parts: ["a", "b"].map((name) => ({ functionCall: { name, args: {} } })) };
    const results = { parts: ["b", "a"].map((name) => ({ function_response: { name, response: { output: name } } })) };
    const body = {
      contents: [...contents, calls, results],
      tools: { function_declarations: [{ name: "a", parameters }] },
    };
    const [sent] = converted("gemini", "chat", body);
    expect(sent.tools[0].function.parameters).to.eql({
      type: "object",
      properties: { type: { type: ["string", "null"] } },
    });
    const nameOf = (id) => sent.messages[1].tool_calls.find((call) => call.id === id).function.name;
    expect(sent.messages.slice(2).map((result) => nameOf(result.tool_call_id) + result.content)).to.eql(["bb", "aa"]);
  });

  // biome-ignore format: a table
  const REFUSED = [
    ["gemini", "chat", { contents, tools: [{ googleSearch: {} }] }, "googleSearch"],
    ["responses", "messages", { input: "Hi", tools: [{ type: "custom", name: "patch" }] }, "patch"],
    ["gemini", "chat", { contents, cachedContent: "cachedContents/1" }, "cachedContent"],
    ["gemini", "chat", { contents: [{ parts: [{ fileData: { fileUri: "gs://a/b" } }] }] }, "(file)"],
    ["ollama-generate", "chat", { prompt: "Hi", context: [1] }, "context"],
    ["chat", "messages", { messages, n: 2 }, "2 answers"],
    ["chat", "ollama-chat", { messages, tools, tool_choice: "required" }, "no tool choice"],
    ["chat", "messages", { model: "claude-haiku-4-5", messages, response_format: format({ type: "object" }) }, "cannot be held"],
  ];
  for (const [from, to, body, why] of REFUSED) {
    it(`refuses what would be another question: ${why}`, () => {
      expect(() => converted(from, to, body)).to.throw(why);
    });
  }

  it("keeps a tool strict only where the target can, and lists a choice that it cannot carry", () => {
    const tool = (name, required) => ({
      name,
      strict: true,
      input_schema: { type: "object", properties: { a: {} }, required },
    });
    const tool_choice = { type: "auto", disable_parallel_tool_use: true };
    const [sent, paths] = converted("messages", "chat", {
      messages,
      tools: [tool("f", ["a"]), tool("g", [])],
      tool_choice,
    });
    expect(sent.tools.map((one) => one.function.strict)).to.eql([true, undefined]);
    expect(paths).to.eql(["api", "tool_choice.disable_parallel_tool_use", "strict"]);
  });

  it("lists a speaker's name and an image's detail, which no other API has", () => {
    const url = "data:image/png;base64,AA==";
    const chat = (name, detail) => ({
      messages: [{ role: "user", name, content: [{ type: "image_url", image_url: { url, detail } }] }],
    });
    expect(converted("chat", "gemini", chat("critic", "low"))[1]).to.eql([
      "api",
      "name of a message",
      "detail of an image",
    ]);
    expect(converted("chat", "gemini", chat(undefined, "auto"))[1]).to.eql(["api"]);
    const input = [{ role: "user", content: [{ type: "input_image", image_url: url, detail: "high" }] }];
    expect(converted("responses", "gemini", { input })[1]).to.eql(["api", "detail of an image"]);
  });

  it("cuts the answer at the stop sequence of a user's own provider", () => {
    const { parseRequest, renderResponse } = api("chat");
    const own = wireApiOf({
      api: "own",
      kind: "model",
      parseRequest: (body) => parseRequest({ url: "/", body }),
      renderResponse,
    });
    const request = { method: "POST", url: "/", body: JSON.stringify({ messages, stop: ["END"] }) };
    const answer = { choices: [{ message: { role: "assistant", content: "one END two" }, finish_reason: "stop" }] };
    const { convertResponse } = convertRequest(own, api("chat"), request, [], () => {});
    expect(convertResponse(Buffer.from(JSON.stringify(answer)), false).response.messages[0].parts[0].content).to.equal(
      "one ",
    );
  });

  const functionDeclarations = [{ name: "f" }];
  // biome-ignore format: a table
  const BUILT_IN = [
    ["responses", { input: "Hi", tools: [{ type: "function", name: "f", description: "web_search" }, { type: "web_search" }] }, "tools.1"],
    ["gemini", { contents, tools: [{ functionDeclarations }, { googleSearch: {} }] }, "tools.1"],
    ["gemini", { contents, tools: [{ functionDeclarations, googleSearch: {} }] }, "tools.0.googleSearch"],
    ["gemini", { contents, tools: { functionDeclarations, googleSearch: {} } }, "tools.googleSearch"],
    ["converse", { messages, toolConfig: { tools: [{ toolSpec: { name: "f" } }, { systemTool: { name: "nova_grounding" } }] } }, "toolConfig.tools.1"],
  ];
  for (const [from, body, path] of BUILT_IN) {
    it(`advises the path that leaves out only the built-in tool: ${from}, ${path}`, () => {
      expect(() => converted(from, "chat", body))
        .to.throw()
        .with.property("next")
        .that.includes(path);
      expect(converted(from, "chat", body, { unset: [path] })[0].tools.map((tool) => tool.function.name)).to.eql(["f"]);
    });
  }

  it("goes on without a built-in tool that the user has unset", () => {
    const body = { input: "Hi", tools: [{ type: "web_search" }, { type: "function", name: "f" }] };
    expect(converted("responses", "messages", body, { unset: ["tools.0"] })[0].tools.map(({ name }) => name)).to.eql([
      "f",
    ]);
  });
});
