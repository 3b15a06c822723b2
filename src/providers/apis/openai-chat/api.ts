import { isObject, type JsonObject } from "../../../base/json.js";
import { eachObject, plainContent, withoutDefaults, withoutDialect } from "../../canonical.js";
import { requestEditor } from "../../editing.js";
import { isJsonObject, readJsonOrStream, SSE } from "../../framing.js";
import { traitsOf } from "../../models.js";
import { unheldFields } from "../../parts.js";
import { keyFinder } from "../../peek-body.js";
import type { BodyLayout } from "../../settings.js";
import { pathMatcher, type WireApi } from "../../wire-api.js";
import { assembleCompletion } from "./assemble.js";
import { fromChatCompletion, parseRequest } from "./parse.js";
import { renderResponse } from "./render.js";
import { EDITING, renderRequest } from "./render-request.js";

const hasMessages = keyFinder("messages");

const layout: BodyLayout = {
  settings: {
    max_tokens: ["max_tokens", "max_completion_tokens"],
    temperature: "temperature",
    top_p: "top_p",
    top_k: "top_k",
    seed: ["seed", "random_seed"],
    stop: "stop",
    frequency_penalty: "frequency_penalty",
    presence_penalty: "presence_penalty",
    n: "n",
    parallel_tool_calls: "parallel_tool_calls",
    reasoning_effort: "reasoning_effort",
    verbosity: "verbosity",
  },
  content: ["model", "messages", "tools", "functions", "tool_choice", "response_format"],
  inMessages: ({ messages }) => unheldFields(messages),
  inert: ["stream", "stream_options", "store", "metadata", "user", "safety_identifier", "prompt_cache_key"],
};

export const openaiChat: WireApi = {
  id: "openai-chat",
  kind: "model",
  operation: "chat",
  defaultVendor: "openai",
  match: pathMatcher("POST", "/chat/completions"),
  // A server that hosts one model, such as llama.cpp, needs no model in the request.
  claims: ({ body }) => hasMessages(body),
  varyingPaths: ["$.user", "$.safety_identifier", "$.prompt_cache_key"],
  canonical,
  parseRequest,
  parseResponse: (bytes) => fromChatCompletion(readJsonOrStream(bytes, SSE, assembleCompletion)),
  isWhole: (bytes) => /^data: ?\[DONE\]/m.test(Buffer.from(bytes).toString()) || isJsonObject(bytes),
  layout,
  suits(model, asked) {
    if (traitsOf(model).toolsInChat !== false) return true;
    const { hasTools, effort } = asked();
    return !hasTools || effort === "none";
  },
  editRequest: requestEditor(EDITING),
  renderRequest,
  renderResponse,
};

function canonical(body: JsonObject): JsonObject {
  const messages = eachObject(body.messages, (one) => withoutDefaults({ ...one, content: plainContent(one.content) }));
  const tools = eachObject(body.tools ?? null, (tool) =>
    isObject(tool.function)
      ? { ...tool, function: withoutDefaults(withoutDialect(tool.function, "parameters"), { strict: false }) }
      : tool,
  );
  const defaults = { stream: false, n: 1, tool_choice: "auto", parallel_tool_calls: true, logprobs: false };
  return withoutDefaults({ ...body, messages, tools }, defaults);
}
