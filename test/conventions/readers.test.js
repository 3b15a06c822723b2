import { expect } from "chai";
import fc from "fast-check";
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
  system,
  text,
  user,
} from "../support/third-party-spans.js";

const event = (name, body, attributes = {}) => ({ name, time: "1", attributes, body });
const chatCall = (id, given = '{"city":"Paris"}') => ({
  id,
  type: "function",
  function: { name: "weather", arguments: given },
});
const lc = (type, kwargs) => ({ lc: 1, type: "constructor", id: ["langchain_core", "messages", type], kwargs });
const HISTORY = [system("Be brief."), user("Weather?"), assistant(call("c1")), result("c1")];
const CHAT_HISTORY = [
  { role: "system", content: "Be brief." },
  { role: "user", content: "Weather?" },
  { role: "assistant", content: null, tool_calls: [chatCall("c1")] },
  { role: "tool", tool_call_id: "c1", content: "17" },
];
const ANSWER = [text("And tomorrow."), call("c2")];
const CHAT_ANSWER = { role: "assistant", content: "And tomorrow.", tool_calls: [chatCall("c2")] };
const GEN_AI_USAGE = {
  "gen_ai.usage.input_tokens": 1000,
  "gen_ai.usage.output_tokens": 30,
  "gen_ai.usage.cache_read.input_tokens": 800,
};
const OPEN_INFERENCE = {
  "openinference.span.kind": "LLM",
  "llm.token_count.prompt": 1000,
  "llm.token_count.completion": 30,
  "llm.token_count.prompt_details.cache_read": 800,
};

/** Chat messages as flattened attributes, with the keys that `keyOf` gives to a message's and to a call's fields. */
function flatten(prefix, messages, messageKey, callKey) {
  const entries = messages.flatMap(({ tool_calls: calls = [], ...fields }, at) => [
    ...Object.entries(fields).map(([key, value]) => [`${prefix}.${at}.${messageKey(key)}`, value ?? undefined]),
    ...calls.flatMap(({ id, function: called }, index) =>
      Object.entries({ id, ...called }).map(([key, value]) => [
        `${prefix}.${at}.${messageKey("tool_calls")}.${index}.${callKey(key)}`,
        value,
      ]),
    ),
  ]);
  return Object.fromEntries(entries);
}
const indexed = (prefix, messages) => flatten(prefix, messages, String, String);
const flattened = (prefix, messages) =>
  flatten(
    prefix,
    messages,
    (key) => `message.${key}`,
    (key) => (key === "id" ? "tool_call.id" : `tool_call.function.${key}`),
  );

/** The same call, with 1,000 input tokens of which 800 were cached, in each vocabulary. */
const CHAT_REQUEST = { model: "gpt-4o-mini", messages: CHAT_HISTORY };
const LANGCHAIN_USAGE = { input_tokens: 1000, output_tokens: 30, input_token_details: { cache_read: 800 } };
const lcCall = (id) => ({ id, name: "weather", args: { city: "Paris" } });
const geminiCall = (id) => ({ function_call: lcCall(id), text: null });

const SPELLINGS = {
  "LangSmith around the OpenAI SDK": [
    {
      "langsmith.span.kind": "llm",
      "gen_ai.prompt": CHAT_REQUEST,
      "gen_ai.completion": { id: "chatcmpl-1", choices: [{ message: CHAT_ANSWER }], usage_metadata: LANGCHAIN_USAGE },
    },
  ],
  "LangSmith around the Anthropic SDK": [
    {
      "langsmith.span.kind": "llm",
      "langsmith.metadata.usage_metadata": LANGCHAIN_USAGE,
      "gen_ai.prompt": CHAT_REQUEST,
      "gen_ai.completion": { id: "msg_1", ...CHAT_ANSWER, stop_reason: "tool_use", container: null },
    },
  ],
  "LangSmith with LangChain's plain messages, whose streamed blocks are empty": [
    {
      "langsmith.span.kind": "llm",
      "gen_ai.prompt": {
        messages: [
          [
            { type: "system", content: "Be brief." },
            { type: "human", data: { content: "Weather?" } },
            {
              type: "ai",
              content: [{ type: "function_call", call_id: "c1", name: "weather", arguments: '{"city":"Paris"}' }],
              tool_calls: [lcCall("c1")],
            },
            { type: "tool", content: "17", tool_call_id: "c1" },
          ],
        ],
      },
      "gen_ai.completion": {
        generations: [
          [
            {
              message: lc("AIMessageChunk", {
                content: [
                  { type: "text", text: "And tomorrow." },
                  { type: "tool_use", id: "c2", name: "weather", input: {} },
                ],
                tool_calls: [lcCall("c2")],
                usage_metadata: LANGCHAIN_USAGE,
              }),
            },
          ],
        ],
      },
    },
  ],
  MLflow: [
    {
      "mlflow.spanType": '"CHAT_MODEL"',
      "mlflow.spanInputs": { messages: CHAT_HISTORY },
      "mlflow.spanOutputs": { choices: [{ message: CHAT_ANSWER, finish_reason: null }] },
      "mlflow.chat.tokenUsage": { input_tokens: 1000, output_tokens: 30, cache_read_input_tokens: 800 },
    },
  ],
  "Google ADK": [
    {
      "gcp.vertex.agent.llm_request": {
        model: "gemini-2.5-flash",
        config: { system_instruction: "Be brief." },
        contents: [
          { role: "user", parts: [{ text: "Weather?" }] },
          { role: "model", parts: [geminiCall("c1")] },
          { role: "user", parts: [{ function_response: { id: "c1", response: { output: "17" } } }] },
        ],
      },
      "gcp.vertex.agent.llm_response": {
        content: { role: "model", parts: [{ text: "And tomorrow." }, geminiCall("c2")] },
        usage_metadata: { prompt_token_count: 1000, candidates_token_count: 30, cached_content_token_count: 800 },
      },
    },
  ],
  LiteLLM: [
    { ...genAiChat(CHAT_HISTORY, CHAT_ANSWER, GEN_AI_USAGE), "gen_ai.operation.name": "acompletion" },
    { scope: "litellm" },
  ],
  "GenAI attributes": [
    genAiChat(HISTORY.slice(1), assistant(...ANSWER), {
      ...GEN_AI_USAGE,
      "gen_ai.system_instructions": [text("Be brief.")],
    }),
  ],
  "GenAI message logs": [
    genAiChat(undefined, undefined, GEN_AI_USAGE),
    {
      events: [
        ...CHAT_HISTORY.map(({ role, tool_call_id: id, ...body }) => event(`gen_ai.${role}.message`, { id, ...body })),
        event("gen_ai.choice", { finish_reason: "ToolCalls", message: CHAT_ANSWER }),
      ],
    },
  ],
  "GenAI logs of a stream's items": [
    genAiChat(undefined, undefined, GEN_AI_USAGE),
    {
      events: [
        event("details", undefined, { "gen_ai.input.messages": HISTORY }),
        ...ANSWER.map((part) => event("details", undefined, { "gen_ai.output.messages": [assistant(part)] })),
      ],
    },
  ],
  "OpenInference bodies": [
    {
      ...OPEN_INFERENCE,
      "input.value": { model: "gpt-4o-mini", messages: CHAT_HISTORY },
      "output.value": { choices: [{ message: CHAT_ANSWER, finish_reason: "tool_calls" }] },
    },
  ],
  "OpenInference flattened keys": [
    {
      ...OPEN_INFERENCE,
      ...flattened("llm.input_messages", CHAT_HISTORY),
      ...flattened("llm.output_messages", [CHAT_ANSWER]),
    },
  ],
  "OpenInference with LangChain objects": [
    {
      ...OPEN_INFERENCE,
      "input.value": {
        messages: [
          [
            lc("SystemMessage", { content: "Be brief." }),
            lc("HumanMessage", { content: "Weather?" }),
            lc("AIMessageChunk", { content: "", tool_calls: [{ id: "c1", name: "weather", args: { city: "Paris" } }] }),
            lc("ToolMessage", { content: "17", tool_call_id: "c1" }),
          ],
        ],
      },
      "output.value": {
        generations: [[{ message: lc("AIMessage", { content: "And tomorrow.", additional_kwargs: CHAT_ANSWER }) }]],
      },
    },
  ],
  "OpenLLMetry for Anthropic": [
    genAiChat(HISTORY, assistant(...ANSWER), { ...GEN_AI_USAGE, "gen_ai.usage.input_tokens": 200 }),
    { scope: "@traceloop/instrumentation-anthropic" },
  ],
  "OpenLLMetry indexed keys": [
    {
      "llm.request.type": "chat",
      "gen_ai.usage.prompt_tokens": 1000,
      "gen_ai.usage.completion_tokens": 30,
      "gen_ai.usage.cache_read_input_tokens": 800,
      ...indexed("gen_ai.prompt", CHAT_HISTORY),
      ...indexed("gen_ai.completion", [CHAT_ANSWER]),
    },
  ],
  "Vercel AI SDK": [
    {
      "ai.operationId": "ai.streamText.doStream",
      "ai.prompt.messages": [
        ...CHAT_HISTORY.slice(0, 2),
        {
          role: "assistant",
          content: [{ type: "tool-call", toolCallId: "c1", toolName: "weather", input: { city: "Paris" } }],
        },
        { role: "tool", content: [{ type: "tool-result", toolCallId: "c1", output: { type: "json", value: 17 } }] },
      ],
      "ai.response.text": "And tomorrow.",
      "ai.response.toolCalls": [{ toolCallId: "c2", toolName: "weather", input: '{"city":"Paris"}' }],
      "ai.usage.inputTokens": 1000,
      "ai.usage.outputTokens": 30,
      "ai.usage.cachedInputTokens": 800,
    },
  ],
  Langfuse: [
    {
      "langfuse.observation.type": "generation",
      "langfuse.observation.input": { messages: CHAT_HISTORY },
      "langfuse.observation.output": CHAT_ANSWER,
      "langfuse.observation.usage_details": {
        input: 200,
        input_cached_tokens: 800,
        output: 22,
        output_reasoning_tokens: 8,
      },
    },
  ],
};

const toolMessage = lc("ToolMessage", { name: "weather", content: "sunny", tool_call_id: "c1" });
const pythonToolMessage = { type: "tool", name: "weather", content: "sunny", tool_call_id: "c1" };
const TOOL_SPELLINGS = {
  LangSmith: [
    {
      "langsmith.span.kind": "tool",
      "gen_ai.prompt": { input: '{"city":"Paris"}' },
      "gen_ai.completion": { output: pythonToolMessage },
    },
    { name: "weather" },
  ],
  MLflow: [
    { "mlflow.spanType": '"TOOL"', "mlflow.spanInputs": { city: "Paris" }, "mlflow.spanOutputs": '"sunny"' },
    { name: "weather" },
  ],
  "Google ADK": [
    {
      ...genAiTool("weather"),
      "gcp.vertex.agent.llm_request": "{}",
      "gcp.vertex.agent.tool_call_args": { city: "Paris" },
      "gcp.vertex.agent.tool_response": '"sunny"',
    },
  ],
  "OpenInference in Python": [
    {
      "openinference.span.kind": "TOOL",
      "tool.name": "weather",
      "input.value": { city: "Paris" },
      "output.value": { type: "tool", data: pythonToolMessage },
    },
  ],
  GenAI: [genAiTool("weather", { city: "Paris" }, "sunny")],
  OpenInference: [
    {
      "openinference.span.kind": "TOOL",
      "tool.name": "weather",
      "input.value": { city: "Paris" },
      "output.value": { output: toolMessage },
    },
    { scope: "openinference.instrumentation.langchain" },
  ],
  OpenLLMetry: [
    {
      "traceloop.span.kind": "tool",
      "traceloop.entity.name": "weather",
      "traceloop.entity.input": { args: [], kwargs: { city: "Paris" } },
      "traceloop.entity.output": '"sunny"',
    },
  ],
  "Vercel AI SDK": [
    {
      "ai.operationId": "ai.toolCall",
      "ai.toolCall.name": "weather",
      "ai.toolCall.args": { city: "Paris" },
      "ai.toolCall.result": '"sunny"',
    },
  ],
  Langfuse: [
    {
      "langfuse.observation.type": "tool",
      "langfuse.observation.input": { city: "Paris" },
      "langfuse.observation.output": "sunny",
    },
    { name: "weather" },
  ],
};

describe("span conventions", () => {
  for (const [name, spelling] of Object.entries(SPELLINGS)) {
    it(`reads a model call from ${name}`, () => {
      const step = stepOf(...spelling);
      expect(step).to.include({ kind: "model", problem: undefined });
      expect(step.modelRequest().messages).to.eql(HISTORY);
      expect(step.modelResponse().messages).to.eql([{ ...assistant(...ANSWER), finish_reason: "tool_call" }]);
      expect(step.usage).to.include({ inputTokens: 1000, outputTokens: 30, cacheReadTokens: 800 });
      expect(step.rebuilt.kept).to.include({ input: true, system: true });
    });
  }

  for (const [name, spelling] of Object.entries(TOOL_SPELLINGS)) {
    it(`reads a tool from ${name}`, () => {
      const step = stepOf(...spelling);
      expect(step).to.include({ kind: "tool", name: "weather" });
      expect(step.rebuilt.tool).to.deep.include({ arguments: { city: "Paris" }, result: "sunny", hasResult: true });
    });
  }

  it("tells a tool's null result from one that was not kept", () => {
    expect(stepOf(genAiTool("t", {}, "null")).rebuilt.tool).to.include({ result: null, hasResult: true });
    expect(stepOf(genAiTool("t", {})).rebuilt.tool).to.include({ hasResult: false });
  });

  it("keeps a Responses call's own id apart from its item's, and its arguments' exact text", () => {
    const part = { ...call("fc_1", '{"city": "Paris"}'), call_id: "call_1" };
    const wire = { itemId: "fc_1", argumentsText: '{"city": "Paris"}' };
    expect(answerOf(stepOf(genAiChat([user("Hi")], assistant(part))))).to.eql([{ ...call("call_1"), wire }]);
  });

  it("leaves a model's JSON as text, whatever it looks like", () => {
    for (const output of ['{"type":"invoice","id":"7"}', '[{"role":"chef"}]', "42", '"quoted"']) {
      const attributes = {
        "langfuse.observation.type": "generation",
        "langfuse.observation.metadata.status": "completed",
        "langfuse.observation.model.parameters": { parallel_tool_calls: true },
      };
      expect(answerOf(stepOf({ ...attributes, "langfuse.observation.output": output }))).to.eql([text(output)]);
    }
  });

  it("names the setting when content is switched off, and makes no arguments up", () => {
    const choice = event("gen_ai.choice", { message: { tool_calls: [{ id: "c1", function: { name: "weather" } }] } });
    const logged = stepOf(genAiChat(), { events: [event("gen_ai.user.message", {}), choice] });
    expect(logged.problem).to.include("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT");
    expect(logged.rebuilt.kept.input).to.equal(false);
    expect(answerOf(logged)[0].arguments).to.equal(undefined);
    expect(stepOf(genAiChat(), { scope: "com.anthropic.sdk.typescript" }).problem).to.include("TRACES_CONTENT_MODE");
    expect(stepOf({ "llm.request.type": "chat" }).problem).to.include("TRACELOOP_TRACE_CONTENT");
    expect(stepOf({ "ai.operationId": "ai.generateText.doGenerate" }).problem).to.include("recordOutputs");
    const hidden = flattened("llm.output_messages", [{ role: "assistant", content: "__REDACTED__" }]);
    expect(stepOf({ ...OPEN_INFERENCE, ...hidden }).problem).to.include("OPENINFERENCE_HIDE_");
  });

  it("reads any value in any attribute without throwing", () => {
    const spellings = [...Object.values(SPELLINGS), ...Object.values(TOOL_SPELLINGS)];
    const keys = [
      "role",
      "parts",
      "content",
      "type",
      "tool_calls",
      "messages",
      "choices",
      "message",
      "output",
      "input",
      "contents",
      "generations",
      "candidates",
      "prompt",
    ];
    const { odd } = fc.letrec((tie) => ({
      odd: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(null, 1, true, "", "assistant", "tool", "text", "tool_call", "tool-result", "file"),
        fc.array(tie("odd"), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom(...keys), tie("odd"), { maxKeys: 4 }),
      ),
    }));
    const survives = ([attributes, options], at, value) => {
      const names = Object.keys(attributes);
      const broken = span({ ...attributes, [names[at % names.length]]: value }, options);
      for (const step of sessionOf(broken).steps)
        expect(() => [step.modelRequest(), step.modelResponse()]).not.to.throw();
    };
    fc.assert(fc.property(fc.constantFrom(...spellings), fc.nat(), odd, survives), { seed: 4, numRuns: 1000 });
  });
});
