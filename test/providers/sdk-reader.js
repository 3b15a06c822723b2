import { once } from "node:events";
import { createServer } from "node:http";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

/**
 * Serves a response body from loopback, and gives what the real SDK and its stream helper make of it. `readersAt(url)`
 * gives readers for more APIs, each a function of whether the body is a stream.
 */
export async function startSdkReader(readersAt = () => ({})) {
  let next;
  const server = createServer((request, response) => {
    request.resume();
    response.writeHead(next.status ?? 200, { "content-type": next.contentType });
    for (const chunk of next.chunks) response.write(chunk);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const options = { baseURL: `http://127.0.0.1:${server.address().port}`, apiKey: "dummy", maxRetries: 0 };
  const openai = new OpenAI(options);
  const anthropic = new Anthropic(options);
  const chat = { model: "m", messages: [] };
  const input = { model: "m", input: "" };
  const message = { ...chat, max_tokens: 1 };
  const calls = {
    "openai-chat": {
      whole: () => openai.chat.completions.create(chat),
      streamed: () => openai.chat.completions.stream(chat).finalChatCompletion(),
    },
    "openai-responses": {
      whole: () => openai.responses.create(input),
      streamed: () => openai.responses.stream(input).finalResponse(),
    },
    "anthropic-messages": {
      whole: () => anthropic.messages.create(message),
      streamed: () => anthropic.messages.stream(message).finalMessage(),
    },
    "openai-embeddings": { whole: () => openai.embeddings.create({ ...input, encoding_format: "float" }) },
  };
  const others = await readersAt(options.baseURL);
  return {
    async read(api, served) {
      next = served;
      if (others[api]) return others[api](/stream|ndjson/.test(served.contentType));
      const result = await calls[api][served.contentType.includes("event-stream") ? "streamed" : "whole"]();
      return { model: result.model, ...SUMMARIES[api](result) };
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** The same summary of one of our neutral responses. */
export function summarise({ model, messages, usage }) {
  const answers = messages.map(({ parts }) => ({
    text: joined(parts, "text", "content"),
    calls: ofType(parts, "tool_call").map((call) => [call.id, call.name, call.arguments]),
  }));
  return { model, answers, tokens: [usage.inputTokens, usage.outputTokens], cached: usage.cacheReadTokens };
}

const ofType = (items, type) => items.filter((item) => item.type === type);
const joined = (items, type, field) => ofType(items, type).reduce((text, item) => text + item[field], "");
const functionCall = (id, call) => [id || undefined, call.name, JSON.parse(call.arguments)];

const SUMMARIES = {
  "openai-chat": ({ choices, usage }) => ({
    answers: choices.map(({ message }) => ({
      text: (message.content ?? "") + (message.refusal ?? ""),
      calls: message.function_call
        ? [functionCall(undefined, message.function_call)]
        : (message.tool_calls ?? []).map((call) => functionCall(call.id, call.function)),
    })),
    tokens: [usage?.prompt_tokens, usage ? usage.total_tokens - usage.prompt_tokens : undefined],
    cached: usage?.prompt_tokens_details?.cached_tokens,
  }),
  "openai-responses": ({ output, usage }) => {
    const blocks = ofType(output, "message").flatMap((item) => item.content);
    const calls = ofType(output, "function_call").map((call) => functionCall(call.call_id, call));
    return {
      answers: output.length === 0 ? [] : [{ text: joined(blocks, "output_text", "text"), calls }],
      tokens: [usage?.input_tokens, usage?.output_tokens],
      cached: usage?.input_tokens_details?.cached_tokens,
    };
  },
  "anthropic-messages": ({ content, usage }) => ({
    answers: [
      {
        text: joined(content, "text", "text"),
        calls: ofType(content, "tool_use").map((call) => [call.id, call.name, call.input]),
      },
    ],
    tokens: [
      usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
      usage.output_tokens,
    ],
    cached: usage.cache_read_input_tokens ?? undefined,
  }),
  "openai-embeddings": ({ usage }) => ({ answers: [], tokens: [usage.prompt_tokens, undefined], cached: undefined }),
};
