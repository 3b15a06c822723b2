import type { JsonObject } from "../../../base/json.js";
import {
  type Content,
  mediaUrl,
  type PortableMessage,
  portableHistory,
  renderContent,
  unsupportedMedia,
} from "../../portable-history.js";
import type { JsonFormat, ModelRequest, RenderedRequest } from "../../provider.js";
import { argumentsJsonOf } from "../../tool-calls.js";

export function renderRequest(request: ModelRequest): RenderedRequest {
  const { toolChoice, jsonFormat } = request;
  // Tools are strict by default here, which most schemas written for another API would fail.
  const tools = request.tools.map((tool) => ({ type: "function", parameters: null, ...tool, strict: false }));
  const choice = typeof toolChoice === "object" ? { type: "function", ...toolChoice } : toolChoice;
  const history = portableHistory(request);
  const prompt = history[0]?.role === "system" ? renderContent(history[0].content, blockOf) : undefined;
  const instructions = typeof prompt === "string" ? prompt : undefined;
  const body = {
    model: request.model,
    instructions,
    input: history.slice(instructions === undefined ? 0 : 1).flatMap(itemsOf),
    ...(tools.length > 0 && { tools, tool_choice: choice }),
    text: jsonFormat && { format: wireFormat(jsonFormat) },
    max_output_tokens: request.maxTokens,
    temperature: request.temperature,
    previous_response_id: request.previousResponseId,
    conversation: request.conversationId,
    stream: request.stream || undefined,
  };
  return { path: "/responses", body: JSON.stringify(body) };
}

function wireFormat(format: JsonFormat): JsonObject {
  if (format.schema === undefined) return { type: "json_object" };
  return { type: "json_schema", ...format, name: format.name ?? "answer" };
}

function itemsOf(message: PortableMessage): JsonObject[] {
  const { role, content } = message;
  if (role === "tool") {
    return [{ type: "function_call_output", call_id: message.callId, output: renderContent(content, blockOf) }];
  }
  if (role !== "assistant") return [{ role, content: renderContent(content, blockOf) }];
  const texts = content.flatMap((part) => (part.type === "text" ? [{ role, content: part.content }] : []));
  const calls = message.calls.map((call) => ({
    type: "function_call",
    call_id: call.id,
    name: call.name,
    arguments: argumentsJsonOf(call),
  }));
  return [...texts, ...calls];
}

function blockOf(part: Content): JsonObject {
  if (part.type === "text") return { type: "input_text", text: part.content };
  if (part.modality === "image") return { type: "input_image", image_url: mediaUrl(part), detail: "auto" };
  if (part.modality !== "document") throw unsupportedMedia(part, "the Responses API");
  if (part.type === "uri") return { type: "input_file", file_url: part.uri };
  return { type: "input_file", filename: "document", file_data: mediaUrl(part) };
}
