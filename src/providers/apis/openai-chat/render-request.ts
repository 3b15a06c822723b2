import { asString, type JsonObject } from "../../../base/json.js";
import {
  contentWithText,
  entryOf,
  MESSAGE_LIST,
  type RequestLayout,
  resultWithText,
  textOfContent,
} from "../../editing.js";
import { traitsOf } from "../../models.js";
import {
  type Content,
  type PortableMessage,
  portableHistory,
  refuseServerHistory,
  withMediaAfterResults,
} from "../../portable-history.js";
import type { JsonFormat, ModelRequest, RenderedRequest } from "../../provider.js";
import { mediaUrl, renderContent, renderTools, unsupportedMedia } from "../../rendering.js";
import { argumentsJsonOf } from "../../tool-calls.js";
import { DEPLOYMENT } from "../../wire-api.js";

/** OpenAI's newer models refuse `max_tokens`, and many compatible servers know nothing else. */
function maxTokensKeyFor(model: string | undefined): string {
  return traitsOf(model).chatLimit ?? "max_tokens";
}

export function renderRequest(request: ModelRequest): RenderedRequest {
  refuseServerHistory(request);
  const { model, stream, tools, toolChoice, jsonFormat } = request;
  const choice = typeof toolChoice === "object" ? { type: "function", function: toolChoice } : toolChoice;
  const functions = renderTools(request, (tool) => ({ type: "function", function: tool }));
  const body = {
    model,
    messages: withMediaAfterResults(portableHistory(request)).map(wireMessage),
    ...(tools.length > 0 && { tools: functions, tool_choice: choice }),
    response_format: jsonFormat && wireFormat(jsonFormat),
    [maxTokensKeyFor(model)]: request.maxTokens,
    temperature: request.temperature,
    ...(stream && { stream, stream_options: { include_usage: true } }),
  };
  return { path: "/chat/completions", body: JSON.stringify(body) };
}

function wireFormat(format: JsonFormat): JsonObject {
  if (format.schema === undefined) return { type: "json_object" };
  return { type: "json_schema", json_schema: { ...format, name: format.name ?? "answer" } };
}

function wireMessage(message: PortableMessage): JsonObject {
  const { role } = message;
  const parts = message.content.filter(({ type }) => role === "user" || type === "text");
  const content = renderContent(parts, blockOf);
  if (role === "tool") return { role, tool_call_id: message.callId, content };
  if (message.calls.length === 0) return { role, content };
  const calls = message.calls.map((call) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: argumentsJsonOf(call) },
  }));
  return { role, content: content || null, tool_calls: calls };
}

function blockOf(part: Content): JsonObject {
  if (part.type === "text") return { type: "text", text: part.content };
  if (part.modality === "image") return { type: "image_url", image_url: { url: mediaUrl(part) } };
  if (part.type === "blob" && part.modality === "audio") {
    const format = part.mime_type?.replace("audio/", "").replace("mpeg", "mp3");
    return { type: "input_audio", input_audio: { data: part.content, format } };
  }
  if (part.type === "blob" && part.modality === "document") {
    return { type: "file", file: { filename: "document", file_data: mediaUrl(part) } };
  }
  throw unsupportedMedia(part.modality, "Chat Completions");
}

export const EDITING: RequestLayout<ReturnType<typeof entryOf>> = {
  modelInUrl: DEPLOYMENT,
  ...MESSAGE_LIST,
  withText({ role, message }, text) {
    if (role === "tool") return entryOf({ ...message, content: resultWithText(message.content, text) });
    if (textOfContent(message.content) + (asString(message.refusal) ?? "") === text) return entryOf(message);
    const content = contentWithText(message.content, text) ?? text;
    return entryOf({ ...message, content, refusal: message.refusal ? null : message.refusal });
  },
  maxTokensKey(request) {
    const inUse = ["max_completion_tokens", "max_tokens"].find((key) => typeof request[key] === "number");
    return inUse ?? maxTokensKeyFor(asString(request.model));
  },
};
