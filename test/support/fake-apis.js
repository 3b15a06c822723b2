/**
 * The server's side of OpenAI's and Anthropic's APIs, written from the vendors' references. It shares no code with the product, so
 * that a mistake in the product's parser or renderer is not repeated here.
 *
 * `read(body)` gives the request in the product's neutral form. `whole(answer, body)` gives a response body, and
 * `events(answer, body)` the data of each event of a stream. An answer is `{ id, model, text, calls, cached }`, where
 * `cached` is how many of the input tokens came from a cache.
 */
const INPUT_TOKENS = 120;
const OUTPUT_TOKENS = 30;

/** Short pieces, so that a word or a secret is split over several events. */
const pieces = (text) => text.match(/.{1,8}/gsu) ?? [];

function textParts(content) {
  const texts = Array.isArray(content) ? content.map((block) => block.text) : [content];
  return texts.filter(Boolean).map((text) => ({ type: "text", content: text }));
}

function toolResult(id, content) {
  const response = textParts(content).reduce((text, part) => text + part.content, "");
  return { role: "tool", parts: [{ type: "tool_call_response", id, response }] };
}

const toolCall = (id, name, input) => ({ type: "tool_call", id, name, arguments: input });
const systemPrompt = (content) => (content ? [{ role: "system", parts: textParts(content) }] : []);
const roleOf = ({ role }) => (role === "developer" ? "system" : role);

const chatUsage = (cached) => ({
  prompt_tokens: INPUT_TOKENS,
  completion_tokens: OUTPUT_TOKENS,
  total_tokens: 150,
  prompt_tokens_details: cached && { cached_tokens: cached },
});

const chatCall = ({ id, name, arguments: input }) => ({
  id,
  type: "function",
  function: { name, arguments: JSON.stringify(input) },
});

const chatCompletions = {
  idPrefix: "chatcmpl-",
  read: (body) => ({
    messages: body.messages.map((message) => {
      if (message.role === "tool") return toolResult(message.tool_call_id, message.content);
      const calls = (message.tool_calls ?? []).map(({ id, function: called }) =>
        toolCall(id, called.name, JSON.parse(called.arguments)),
      );
      return { role: roleOf(message), parts: [...textParts(message.content), ...calls] };
    }),
    tools: (body.tools ?? []).map((tool) => tool.function),
    maxTokens: body.max_completion_tokens ?? body.max_tokens,
  }),
  whole({ id, model, text, calls, cached }) {
    const message = { role: "assistant", content: text, refusal: null };
    if (calls.length > 0) Object.assign(message, { content: text || null, tool_calls: calls.map(chatCall) });
    const choice = { index: 0, message, logprobs: null, finish_reason: calls.length > 0 ? "tool_calls" : "stop" };
    return { id, object: "chat.completion", created: 0, model, choices: [choice], usage: chatUsage(cached) };
  },
  events({ id, model, text, calls, cached }, body) {
    const head = { id, object: "chat.completion.chunk", created: 0, model };
    const chunk = (delta, finish_reason = null) => ({ ...head, choices: [{ index: 0, delta, finish_reason }] });
    return [
      chunk({ role: "assistant", content: "" }),
      ...pieces(text).map((content) => chunk({ content })),
      ...calls.map((call, index) => chunk({ tool_calls: [{ index, ...chatCall(call) }] })),
      chunk({}, calls.length > 0 ? "tool_calls" : "stop"),
      ...(body.stream_options?.include_usage ? [{ ...head, choices: [], usage: chatUsage(cached) }] : []),
      "[DONE]",
    ];
  },
};

function responsesMessage(item) {
  if (item.type === "function_call_output") return toolResult(item.call_id, item.output);
  if (item.type !== "function_call") return { role: roleOf(item) ?? "assistant", parts: textParts(item.content) };
  return { role: "assistant", parts: [toolCall(item.call_id, item.name, JSON.parse(item.arguments))] };
}

function responsesItemEvents(item, output_index) {
  const place = { item_id: item.id, output_index };
  const added = (emptied) => ({ type: "response.output_item.added", output_index, item: { ...item, ...emptied } });
  const done = { type: "response.output_item.done", output_index, item };
  if (item.type === "function_call") {
    const delta = { type: "response.function_call_arguments.delta", ...place, delta: item.arguments };
    return [added({ arguments: "" }), delta, done];
  }
  const [part] = item.content;
  const inPart = [
    { type: "response.content_part.added", part: { ...part, text: "" } },
    ...pieces(part.text).map((delta) => ({ type: "response.output_text.delta", delta })),
    { type: "response.output_text.done", text: part.text },
    { type: "response.content_part.done", part },
  ];
  return [added({ content: [] }), ...inPart.map((event) => ({ ...event, ...place, content_index: 0 })), done];
}

const responses = {
  idPrefix: "resp_",
  read({ instructions, input = [], tools = [], ...body }) {
    const items = typeof input === "string" ? [{ role: "user", content: input }] : input;
    return {
      messages: [...systemPrompt(instructions), ...items.map(responsesMessage)],
      tools,
      maxTokens: body.max_output_tokens,
      previousResponseId: body.previous_response_id,
    };
  },
  whole({ id, model, text, calls, cached }, { instructions, tools } = {}) {
    const status = "completed";
    const content = [{ type: "output_text", text, annotations: [] }];
    const said = text ? [{ id: `msg_${id}`, type: "message", status, role: "assistant", content }] : [];
    const called = calls.map((call) => ({
      id: `fc_${call.id}`,
      type: "function_call",
      status,
      call_id: call.id,
      ...chatCall(call).function,
    }));
    const usage = {
      input_tokens: INPUT_TOKENS,
      input_tokens_details: { cached_tokens: cached ?? 0 },
      output_tokens: OUTPUT_TOKENS,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: 150,
    };
    const output = [...said, ...called];
    return { id, object: "response", created_at: 0, status, error: null, model, instructions, tools, output, usage };
  },
  events(answer, body) {
    const response = responses.whole(answer, body);
    return [
      { type: "response.created", response: { ...response, status: "in_progress", output: [], usage: null } },
      ...response.output.flatMap(responsesItemEvents),
      { type: "response.completed", response },
    ].map((event, sequence_number) => ({ ...event, sequence_number }));
  },
};

function anthropicMessages({ role, content }) {
  const blocks = (type) => (Array.isArray(content) ? content.filter((block) => block.type === type) : []);
  const results = blocks("tool_result").map((block) => toolResult(block.tool_use_id, block.content));
  const parts = [...textParts(content), ...blocks("tool_use").map(({ id, name, input }) => toolCall(id, name, input))];
  return parts.length > 0 || results.length === 0 ? [...results, { role, parts }] : results;
}

function anthropicBlockEvents(block, index) {
  const [emptied, deltas] =
    block.type === "text"
      ? [{ text: "" }, pieces(block.text).map((text) => ({ type: "text_delta", text }))]
      : [{ input: {} }, [{ type: "input_json_delta", partial_json: JSON.stringify(block.input) }]];
  return [
    { type: "content_block_start", index, content_block: { ...block, ...emptied } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

const messages = {
  idPrefix: "msg_",
  read: (body) => ({
    messages: [...systemPrompt(body.system), ...body.messages.flatMap(anthropicMessages)],
    tools: (body.tools ?? []).map(({ input_schema, ...tool }) => ({ ...tool, parameters: input_schema })),
    maxTokens: body.max_tokens,
  }),
  whole: ({ id, model, text, calls, cached }) => ({
    id,
    type: "message",
    role: "assistant",
    model,
    content: [
      ...(text ? [{ type: "text", text }] : []),
      ...calls.map((call) => ({ type: "tool_use", id: call.id, name: call.name, input: call.arguments })),
    ],
    stop_reason: calls.length > 0 ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: {
      input_tokens: INPUT_TOKENS - (cached ?? 0),
      cache_read_input_tokens: cached,
      output_tokens: OUTPUT_TOKENS,
    },
  }),
  events(answer) {
    const { content, stop_reason, usage, ...head } = messages.whole(answer);
    const message = { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
    return [
      { type: "message_start", message },
      ...content.flatMap(anthropicBlockEvents),
      { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: OUTPUT_TOKENS } },
      { type: "message_stop" },
    ];
  },
};

const textCompletions = {
  idPrefix: "cmpl-",
  read: ({ prompt }) => ({ messages: [{ role: "user", parts: textParts([prompt].flat().join()) }], tools: [] }),
  whole({ id, model, text, cached, finish_reason = "stop" }) {
    const choices = [{ index: 0, text, logprobs: null, finish_reason }];
    return { id, object: "text_completion", created: 0, model, choices, usage: finish_reason && chatUsage(cached) };
  },
  events: (answer) => [
    ...pieces(answer.text).map((text) => textCompletions.whole({ ...answer, text, finish_reason: null })),
    textCompletions.whole({ ...answer, text: "" }),
    "[DONE]",
  ],
};

/** By the end of the path. */
export const FAKE_APIS = {
  "/chat/completions": chatCompletions,
  "/responses": responses,
  "/messages": messages,
  "/completions": textCompletions,
};
