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
import { keyFinder } from "../../peek-body.js";
import type { ModelRequest, ModelResponse } from "../../provider.js";
import { readCommonSettings, readJsonFormat } from "../../request-settings.js";
import { errorOf } from "../../response-error.js";
import { toolDefinition } from "../../tool-calls.js";
import type { ApiRequest, WireApi } from "../../wire-api.js";
import { assembleMessage } from "./assemble.js";
import { fromAnthropicContent, fromAnthropicMessages, parseUsage } from "./messages.js";
import { renderResponse } from "./render.js";
import { editRequest, renderRequest } from "./render-request.js";

const hasMessages = keyFinder("messages");

export const anthropicMessages: WireApi = {
  id: "anthropic-messages",
  kind: "model",
  operation: "chat",
  defaultVendor: "anthropic",
  match: pathMatcher("POST", "/messages"),
  claims: ({ body, model }) => model !== undefined && hasMessages(body),
  featureHeaders: ["anthropic-beta"],
  parseRequest,
  parseResponse: (bytes) => fromAnthropicResponse(readJsonOrStream(bytes, SSE, assembleMessage)),
  editRequest,
  renderRequest,
  renderResponse,
};

function parseRequest({ body }: ApiRequest): ModelRequest {
  const request = asObject(parseJson(body));
  return definedFields({
    ...readCommonSettings(request),
    messages: fromAnthropicMessages(request.messages, request.system),
    tools: asObjects(request.tools).map((tool) => toolDefinition(tool, tool.input_schema)),
    maxTokens: asNumber(request.max_tokens),
    jsonFormat: readJsonFormat(asObject(request.output_config).format ?? request.output_format),
  });
}

export function fromAnthropicResponse(message: JsonObject): ModelResponse {
  const error = errorOf(message);
  const answer = answerMessage(fromAnthropicContent(message.content), error ? "error" : message.stop_reason);
  return definedFields({
    id: asLabel(message.id),
    model: asLabel(message.model),
    messages: Array.isArray(message.content) ? [answer] : [],
    usage: parseUsage(message.usage),
    error,
  });
}
