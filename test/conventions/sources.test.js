/** What is particular to one source of spans. */
import { expect } from "chai";
import { labelOf } from "../../dist/src/conventions/labels.js";
import {
  answerOf,
  assistant,
  call,
  genAiChat,
  genAiTool,
  result,
  sessionOf,
  span,
  stepOf,
  text,
  user,
} from "../support/third-party-spans.js";

const ASK = [user("Weather?")];
const kinds = (...spans) => sessionOf(...spans).steps.map(({ kind }) => kind);

describe("token counts", () => {
  const SPELLINGS = {
    cacheReadTokens: [
      "cache_read.input_tokens",
      "cache_read_tokens",
      "cached_tokens",
      "cached_input_tokens",
      "input_tokens.cached",
      "prompt_tokens_details.cached_tokens",
      "details.cached_content_tokens",
    ],
    cacheWriteTokens: [
      "cache_creation_input_tokens",
      "cache_write.input_tokens",
      "cache_write_tokens",
      "input_tokens.cache_write",
    ],
    reasoningTokens: [
      "reasoning.output_tokens",
      "reasoning_tokens",
      "output_tokens.reasoning",
      "completion_tokens_details.reasoning_tokens",
      "details.thoughts_tokens",
    ],
  };
  const usageWith = (name) =>
    stepOf(genAiChat(ASK, undefined, { [`gen_ai.usage.${name}`]: 7, "gen_ai.usage.input_tokens": 100 })).usage;

  it("are read in every spelling", () => {
    for (const [field, names] of Object.entries(SPELLINGS))
      for (const name of names) expect(usageWith(name), name).to.eql({ inputTokens: 100, [field]: 7 });
  });

  it("are not taken from a cost, a limit or a share of another count", () => {
    for (const name of [
      "input_cost",
      "details.input_tokens",
      "experimental.reasoning_tokens_limit",
      "cache_creation_5m_tokens",
      "total_tokens",
    ])
      expect(usageWith(name), name).to.eql({ inputTokens: 100 });
  });
});

describe("a model's name on a span", () => {
  it("makes it a model call only with some sign of one", () => {
    const named = { "gen_ai.request.model": "gpt-4o-mini" };
    const copied = { ...named, "gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai" };
    expect(kinds(span(named), span({ ...copied, "db.system.name": "redis" }), span(copied, { kind: 2 }))).to.eql([]);
    const withProvider = { ...named, "gen_ai.system": "aws.bedrock" };
    expect(kinds(span(withProvider), span({ ...withProvider, "http.request.method": "GET" }))).to.eql(["model"]);
    expect(kinds(span({ ...named, "gen_ai.usage.prompt_tokens": 4 }, { kind: 2 }))).to.eql(["model"]);
  });
});

describe("LangSmith", () => {
  it("has retrievers and prompt templates that are no calls, whatever their operation", () => {
    const run = (kind, operation) =>
      span({ "langsmith.span.kind": kind, "gen_ai.operation.name": operation, "gen_ai.prompt": {} });
    expect(kinds(run("retriever", "embeddings"), run("prompt", "chat"))).to.eql([]);
  });

  it("may hold in a call's input the messages that the app added after it", () => {
    const asking = (id) => ({
      role: "assistant",
      tool_calls: [{ id, function: { name: "weather", arguments: "{}" } }],
    });
    const [question, told, mild] = [
      { role: "user", content: "Weather?" },
      { role: "tool", content: "17" },
      { role: "assistant", content: "Mild." },
    ];
    const lengthOf = (messages, answer) =>
      stepOf({
        "langsmith.span.kind": "llm",
        "gen_ai.prompt": { messages },
        "gen_ai.completion": answer,
      }).modelRequest().messages.length;
    const whole = [question, asking("call_w0eKlvnaE7"), told, mild];
    expect([lengthOf(whole, whole[1]), lengthOf(whole, mild)]).to.eql([1, 3]);
    expect([
      lengthOf([question, mild, question], mild),
      lengthOf([question, asking("call_0"), told], asking("call_0")),
    ]).to.eql([3, 3]);
  });

  it("names a conversation by its thread, and not by its project", () => {
    expect(labelOf([span({ "langsmith.trace.session_id": "project", "langsmith.metadata.thread_id": "t" })])).to.equal(
      "t",
    );
    expect(labelOf([span({ "langsmith.trace.session_id": "project" })])).to.equal(undefined);
  });
});

describe("Google ADK", () => {
  const scope = "gcp.vertex.agent";

  it("has ids for Gemini's calls that are never sent, and a span for merged tools that is none", () => {
    const attributes = genAiChat(
      [...ASK, assistant(call("weather_0")), result("weather_0")],
      assistant(call("adk-5b9f")),
      { "gen_ai.provider.name": "gcp.gemini" },
    );
    const step = stepOf(attributes, { scope });
    expect(JSON.stringify([step.modelRequest().messages, answerOf(step)])).not.to.include('"id"');
    expect(kinds(span(genAiTool("(merged tools)"), { scope }))).to.eql([]);
  });

  it("keeps neither arguments nor a result when content is off, nor tools that a model could be given", () => {
    const hidden = { ...genAiTool("weather"), [`${scope}.tool_call_args`]: "{}", [`${scope}.tool_response`]: "{}" };
    expect(stepOf(hidden, { scope }).rebuilt.tool).to.include({ arguments: undefined, hasResult: false });
    const listed = { "gen_ai.tool.definitions": [{ type: "function", name: "weather", parameters: null }] };
    expect(stepOf(genAiChat(ASK, undefined, listed), { scope }).rebuilt.kept.tools).to.equal(false);
  });
});

describe("LiteLLM's first callback", () => {
  it("has an answer's calls only in the next input, and cached tokens only in the span inside", () => {
    const apart = { "gen_ai.completion.0.function_call.name": "weather", "gen_ai.usage.input_tokens": 100 };
    const first = span(genAiChat(ASK, assistant(text("On it.")), apart), { scope: "litellm" });
    const usage = "{'prompt_tokens': 100, 'prompt_tokens_details': {'audio_tokens': None, 'cached_tokens': 64}}";
    const raw = span({ "llm.openai.usage": usage }, { scope: "litellm", parent: first });
    const next = span(genAiChat([...ASK, assistant(text("On it."), call("c1")), result("c1")]), {
      scope: "litellm",
      at: 100,
    });
    const [step] = sessionOf(first, raw, next).steps;
    expect([answerOf(step), step.usage]).to.eql([
      [text("On it."), call("c1")],
      { inputTokens: 100, cacheReadTokens: 64 },
    ]);
    const older = { ...genAiChat(), ...apart, "litellm.call_id": "c", "gen_ai.prompt.0.content": "Weather?" };
    for (const alone of [first, span(older)]) expect(sessionOf(alone).steps[0].problem).to.include("loses tool calls");
  });
});

describe("Claude Code", () => {
  it("has its bodies in log records of the turn, and a tool's error on the span inside it", () => {
    const record = (name, attributes) => ({ name, time: "1", attributes: { "event.name": name, ...attributes } });
    const answer = (words) =>
      JSON.stringify({ id: words, type: "message", stop_reason: "end_turn", content: [{ type: "text", text: words }] });
    const events = [
      record("api_request_body", {
        request_body_id: "b",
        body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "Weather?" }] }),
      }),
      record("api_response_body", { request_id: "other", body: answer("Wrong.") }),
      record("api_response_body", { request_id: "r", request_body_id: "b", body: answer("Mild.") }),
      record("tool_result", { tool_use_id: "t", tool_input: '{"file_path":"a"}' }),
    ];
    const parent = span({}, { name: "claude_code.interaction", events });
    const counts = { input_tokens: 50, output_tokens: 9, cache_read_tokens: 460, cache_creation_tokens: 40 };
    const asked = span({ request_id: "r", ...counts }, { name: "claude_code.llm_request", parent });
    const tool = span({ tool_name: "Read", tool_use_id: "t" }, { name: "claude_code.tool", parent, at: 60 });
    const ran = span(
      { success: false, error: "No such file" },
      { name: "claude_code.tool.execution", parent: tool, at: 61 },
    );
    const [model, read, ...more] = sessionOf(parent, asked, tool, ran).steps;
    expect([model.modelRequest().messages, answerOf(model), more]).to.eql([ASK, [text("Mild.")], []]);
    expect(model.usage).to.eql({ inputTokens: 550, outputTokens: 9, cacheReadTokens: 460, cacheWriteTokens: 40 });
    expect([read.rebuilt.tool.arguments, read.failure]).to.eql([{ file_path: "a" }, "No such file"]);
  });
});

describe("OpenLLMetry in Python", () => {
  it("repeats LangChain's calls as text, and gives a Responses call its item's id", () => {
    const traced = { "traceloop.workflow.name": "graph", "gen_ai.response.id": "resp_1" };
    const repeated = assistant(text('{"type": "tool_use", "id": "c1"}'), call("c1"));
    const { messages } = stepOf(genAiChat([repeated], undefined, traced), {
      scope: "opentelemetry.instrumentation.langchain",
    }).modelRequest();
    expect(messages).to.eql([assistant(call("c1"))]);
    const step = stepOf(genAiChat(ASK, assistant(call("fc_1")), traced), {
      scope: "opentelemetry.instrumentation.openai.v1",
    });
    expect(answerOf(step)).to.eql([{ type: "tool_call", name: "weather", arguments: { city: "Paris" } }]);
  });
});

describe("OpenInference", () => {
  const kept = (input, output) =>
    stepOf({ "openinference.span.kind": "LLM", "input.value": input, "output.value": output });

  it("keeps a text completion, and the Agents SDK's chat stream in a list with no id of its own", () => {
    const completion = kept({ model: "m", prompt: "Once" }, { id: "cmpl-1", choices: [{ text: " upon" }] });
    expect([completion.modelRequest().messages, answerOf(completion)]).to.eql([[user("Once")], [text(" upon")]]);
    const plain = stepOf({
      "openinference.span.kind": "LLM",
      "input.value": "Once",
      "output.value": " upon",
      "output.mime_type": "text/plain",
    });
    expect([plain.modelRequest().messages, answerOf(plain)]).to.eql([[user("Once")], [text(" upon")]]);
    const item = {
      type: "message",
      content: [{ type: "output_text", text: "Mild." }],
      provider_data: { response_id: "chatcmpl-1" },
    };
    const streamed = kept(undefined, [{ id: "__fake_id__", object: "response", output: [item] }]);
    expect([streamed.problem, streamed.modelResponse().id, answerOf(streamed)]).to.eql([
      undefined,
      "chatcmpl-1",
      [text("Mild.")],
    ]);
  });
});
