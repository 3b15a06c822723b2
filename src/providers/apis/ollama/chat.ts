import { asLabel, asObject, asObjects, type JsonObject, parseJson } from "../../../base/json.js";
import { entryOf, MESSAGE_LIST, requestEditor } from "../../editing.js";
import type { Message } from "../../messages.js";
import { neutralRole, toolResultMessage } from "../../parts.js";
import {
  type PortableMessage,
  portableHistory,
  refuseServerHistory,
  withMediaAfterResults,
} from "../../portable-history.js";
import type { ModelRequest, RenderedRequest } from "../../provider.js";
import { renderTools, textIn, unsupportedMedia } from "../../rendering.js";
import { argumentsObjectOf } from "../../tool-calls.js";
import { pathMatcher, type WireApi } from "../../wire-api.js";
import { layout, requestReader } from "./request.js";
import { isWhole, messageParts, parseResponse, responseRenderer } from "./response.js";

export const ollamaChat: WireApi = {
  id: "ollama-chat",
  kind: "model",
  operation: "chat",
  defaultVendor: "ollama",
  match: pathMatcher("POST", "/api/chat"),
  // Many web apps have a route of this name. Theirs names a chat, or has messages made of parts.
  claims({ body, model }) {
    const request = model === undefined ? {} : asObject(parseJson(body));
    const namesChat = Object.keys(request).some((key) => /^id$|Id$|_id$/.test(key));
    return Array.isArray(request.messages) && !namesChat && !asObjects(request.messages).some(({ parts }) => parts);
  },
  parseRequest: requestReader((request) => asObjects(request.messages).map(neutralMessage)),
  parseResponse,
  isWhole,
  layout,
  editRequest: requestEditor({
    ...MESSAGE_LIST,
    withText: ({ message }, content) => entryOf({ ...message, content }),
    maxTokensKey: () => "options.num_predict",
  }),
  renderRequest,
  renderResponse: responseRenderer((message) => ({ message })),
};

function neutralMessage(message: JsonObject): Message {
  const role = neutralRole(message.role);
  if (role !== "tool") return { role, parts: messageParts(message) };
  return toolResultMessage(asLabel(message.tool_call_id), messageParts(message), {
    toolName: asLabel(message.tool_name),
  });
}

function renderRequest(request: ModelRequest): RenderedRequest {
  refuseServerHistory(request);
  const { model, stream, maxTokens, temperature, jsonFormat, toolChoice } = request;
  const tools = renderTools(request, ({ strict: _, ...tool }) => ({ type: "function", function: tool }));
  const body = {
    model,
    messages: withMediaAfterResults(portableHistory(request)).map(wireMessage),
    tools: tools.length > 0 && toolChoice !== "none" ? tools : undefined,
    format: jsonFormat && (jsonFormat.schema ?? "json"),
    options: { num_predict: maxTokens, temperature },
    stream,
  };
  return { path: "/api/chat", body: JSON.stringify(body) };
}

function wireMessage(message: PortableMessage): JsonObject {
  const said = { role: message.role, content: textIn(message.content) };
  if (message.role === "tool") return { ...said, tool_name: message.toolName, tool_call_id: message.callId };
  const images = message.content.flatMap((part) => {
    if (part.type === "text") return [];
    if (part.type === "blob" && part.modality === "image") return [part.content];
    throw unsupportedMedia(part.modality, "Ollama");
  });
  const calls = message.calls.map((call) => ({
    id: call.id,
    function: { name: call.name, arguments: argumentsObjectOf(call) },
  }));
  return { ...said, ...(images.length > 0 && { images }), ...(calls.length > 0 && { tool_calls: calls }) };
}
