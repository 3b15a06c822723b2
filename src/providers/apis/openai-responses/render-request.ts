import { RewindError } from "../../../base/errors.js";
import { asString, type JsonObject } from "../../../base/json.js";
import { contentWithText, requestEditor, resultWithText, textOfContent } from "../../editing.js";
import { type Content, type PortableMessage, portableHistory } from "../../portable-history.js";
import type { JsonFormat, ModelRequest, RenderedRequest } from "../../provider.js";
import { mediaUrl, renderContent, renderTools, unsupportedMedia } from "../../rendering.js";
import { argumentsJsonOf } from "../../tool-calls.js";
import { DEPLOYMENT } from "../../wire-api.js";
import { type Entry, itemType, readEntries, textEntry } from "./parse.js";

export function renderRequest(request: ModelRequest): RenderedRequest {
  const { toolChoice, jsonFormat } = request;
  // Tools are strict by default here, which most schemas written for another API would fail.
  const tools = renderTools(request, (tool) => ({ type: "function", parameters: null, strict: false, ...tool }));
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
  if (part.modality !== "document") throw unsupportedMedia(part.modality, "the Responses API");
  if (part.type === "uri") return { type: "input_file", file_url: part.uri };
  return { type: "input_file", filename: "document", file_data: mediaUrl(part) };
}

export const editRequest = requestEditor<Entry>({
  readEntries,
  writeEntries(request, entries) {
    const prompt = entries.find(({ field }) => field === "instructions");
    if (prompt || request.instructions) request.instructions = prompt?.items[0]?.content;
    const input = entries.filter((entry) => entry !== prompt);
    const items = input.flatMap((entry) => entry.items);
    if (input.length === 1 && input[0]?.field === "input") request.input = items[0]?.content;
    else if (items.length > 0 || request.input !== undefined) request.input = items;
  },
  newEntry: (role, text) => textEntry(role, text, role === "system" ? "instructions" : undefined),
  withText(entry, text) {
    if (entry.role === "assistant") return { ...entry, items: answerWithText(entry.items, text) };
    return { ...entry, items: entry.items.map((item) => itemWithText(item, text)) };
  },
  maxTokensKey: () => "max_output_tokens",
  modelInUrl: DEPLOYMENT,
});

const TEXT_RESULTS = new Set(["function_call_output", "custom_tool_call_output"]);

function itemWithText(item: JsonObject, text: string): JsonObject {
  const type = itemType(item);
  if (type === "message") return { ...item, content: contentWithText(item.content, text, "input_text") };
  if (TEXT_RESULTS.has(type)) return { ...item, output: resultWithText(item.output, text, "input_text") };
  throw new RewindError("BAD_INPUT", `That message is a ${type} item, which has no text to replace.`);
}

function answerWithText(items: JsonObject[], text: string): JsonObject[] {
  const spoken = items.filter((item) => itemType(item) === "message" || refersToMessage(item));
  const current = spoken.map((item) => textOfContent(item.content)).join("");
  if (current === text && !spoken.some(refersToMessage)) return items;

  const others = items.filter((item) => !spoken.includes(item));
  const [first] = spoken;
  // A reasoning item must be followed by the item that it led to, so new text goes before both.
  if (!first) return [{ role: "assistant", content: text }, ...others];
  const blocks = [{ type: "output_text", text, annotations: [] }];
  const message = refersToMessage(first)
    ? { type: "message", id: first.id, role: "assistant", status: "completed", content: blocks }
    : { ...first, content: Array.isArray(first.content) ? blocks : text };
  return others.toSpliced(items.indexOf(first), 0, message);
}

function refersToMessage(item: JsonObject): boolean {
  return itemType(item) === "item_reference" && (asString(item.id) ?? "").startsWith("msg_");
}
