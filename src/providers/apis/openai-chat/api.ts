import {
  asLabel,
  asNumber,
  asObject,
  asObjects,
  definedFields,
  type JsonObject,
  parseJson,
} from "../../../base/json.js";
import { pathMatcher } from "../../api-path.js";
import { answerMessage } from "../../finish-reason.js";
import { readJsonOrStream, SSE } from "../../framing.js";
import { CHAT_USAGE, parseOpenaiUsage } from "../../openai-usage.js";
import { keyFinder } from "../../peek-body.js";
import type { ModelRequest, ModelResponse } from "../../provider.js";
import { readCommonSettings, readJsonFormat } from "../../request-settings.js";
import { errorOf } from "../../response-error.js";
import { toolDefinition } from "../../tool-calls.js";
import type { ApiRequest, WireApi } from "../../wire-api.js";
import { assembleCompletion } from "./assemble.js";
import { chatMessageParts, fromChatMessages } from "./messages.js";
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
  parseRequest,
  parseResponse: (bytes) => fromChatCompletion(readJsonOrStream(bytes, SSE, assembleCompletion)),
  editRequest,
  renderRequest,
  renderResponse,
};

function parseRequest({ body }: ApiRequest): ModelRequest {
  const request = asObject(parseJson(body));
  const tools = asObjects(request.tools).map((tool) => asObject(tool.function ?? tool.custom ?? tool));
  return definedFields({
    ...readCommonSettings(request),
    streamUsage: request.stream === true ? asObject(request.stream_options).include_usage === true : undefined,
    messages: fromChatMessages(request.messages),
    tools: [...tools, ...asObjects(request.functions)].map((tool) => toolDefinition(tool, tool.parameters)),
    maxTokens: asNumber(request.max_completion_tokens ?? request.max_tokens),
    jsonFormat: readJsonFormat(request.response_format),
  });
}

export function fromChatCompletion(completion: JsonObject): ModelResponse {
  const choices = asObjects(completion.choices);
  // OpenRouter reports the failure of the model behind it inside the choice.
  const error = errorOf(completion) ?? errorOf({ error: choices.find((choice) => choice.error)?.error });
  return definedFields({
    id: asLabel(completion.id),
    model: asLabel(completion.model),
    messages: choices.map((choice) =>
      answerMessage(chatMessageParts(asObject(choice.message)), error ? "error" : choice.finish_reason),
    ),
    usage: parseOpenaiUsage(completion.usage, CHAT_USAGE),
    error,
  });
}
