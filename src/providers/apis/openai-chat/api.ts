import { isObject, type JsonObject } from "../../../base/json.js";
import { eachObject, plainContent, withoutDefaults, withoutDialect } from "../../canonical.js";
import { readJsonOrStream, SSE } from "../../framing.js";
import { keyFinder } from "../../peek-body.js";
import { pathMatcher, type WireApi } from "../../wire-api.js";
import { assembleCompletion } from "./assemble.js";
import { fromChatCompletion, parseRequest } from "./parse.js";
import { renderResponse } from "./render.js";
import { editRequest, renderRequest } from "./render-request.js";

const hasMessages = keyFinder("messages");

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
  editRequest,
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
