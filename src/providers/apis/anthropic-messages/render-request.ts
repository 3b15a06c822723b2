import { asObject, asObjects, type JsonObject } from "../../../base/json.js";
import { contentWithText, requestEditor, resultWithText } from "../../editing.js";
import { type Content, type PortableMessage, portableHistory, refuseServerHistory } from "../../portable-history.js";
import type { ModelRequest, RenderedRequest, ToolChoice } from "../../provider.js";
import { renderContent, unsupportedMedia } from "../../rendering.js";
import { argumentsObjectOf } from "../../tool-calls.js";
import { type Entry, readEntries } from "./parse.js";

/** The API requires a limit, and every one of its models allows this much. */
const DEFAULT_MAX_TOKENS = 4096;
/** OpenAI's scale goes to 2. */
const MAX_TEMPERATURE = 1;
/** Claude models after 4.6 answer 400 to a temperature. */
const TAKES_NO_TEMPERATURE = /claude-[a-z]+-(4-[7-9]|[5-9])\b/;

export function renderRequest(request: ModelRequest): RenderedRequest {
  refuseServerHistory(request);
  const { toolChoice } = request;
  const temperature = TAKES_NO_TEMPERATURE.test(request.model ?? "") ? undefined : request.temperature;
  const history = portableHistory(request);
  const prompt = history.flatMap(({ role, content }) => (role === "system" ? content : []));
  const schema = request.jsonFormat?.schema;
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: { type: "object", ...asObject(parameters) },
  }));
  const body = {
    model: request.model,
    max_tokens: request.maxTokens ?? DEFAULT_MAX_TOKENS,
    system: renderContent(prompt, blockOf) || undefined,
    messages: wireMessages(history.filter(({ role }) => role !== "system")),
    ...(tools.length > 0 && { tools, tool_choice: toolChoice && wireChoice(toolChoice) }),
    output_config: schema === undefined ? undefined : { format: { type: "json_schema", schema } },
    temperature: temperature && Math.min(temperature, MAX_TEMPERATURE),
    stream: request.stream || undefined,
  };
  return { path: "/messages", body: JSON.stringify(body) };
}

function wireChoice(choice: ToolChoice): JsonObject {
  if (typeof choice === "object") return { type: "tool", ...choice };
  return { type: choice === "required" ? "any" : choice };
}

/** The results of one turn's calls must share a message. */
function wireMessages(history: PortableMessage[]): JsonObject[] {
  const messages: { role: string; content: JsonObject[] }[] = [];
  for (const [index, message] of history.entries()) {
    const isResult = message.role === "tool";
    if (isResult && history[index - 1]?.role === "tool") messages.at(-1)?.content.push(...blocksOf(message));
    else messages.push({ role: isResult ? "user" : message.role, content: blocksOf(message) });
  }
  return messages;
}

function blocksOf(message: PortableMessage): JsonObject[] {
  if (message.role === "tool") {
    const content = renderContent(message.content, blockOf);
    return [{ type: "tool_result", tool_use_id: message.callId, content, is_error: message.isError || undefined }];
  }
  const { content, calls } = message;
  const uses = calls.map((use) => ({ type: "tool_use", id: use.id, name: use.name, input: argumentsObjectOf(use) }));
  return [...content.map(blockOf), ...uses];
}

function blockOf(part: Content): JsonObject {
  if (part.type === "text") return { type: "text", text: part.content };
  const type = part.modality;
  if (type !== "image" && type !== "document") throw unsupportedMedia(type, "Anthropic's API");
  if (part.type === "uri") return { type, source: { type: "url", url: part.uri } };
  return { type, source: { type: "base64", media_type: part.mime_type, data: part.content } };
}

export const editRequest = requestEditor<Entry>({
  readEntries,
  writeEntries(request, entries) {
    request.system = entries.find(({ message }) => !message)?.content || undefined;
    const messages: JsonObject[] = [];
    for (const [index, { message, content }] of entries.entries()) {
      const last = messages.at(-1);
      if (!message) continue;
      if (last && entries[index - 1]?.message === message) last.content = [last.content, content].flatMap(asObjects);
      else messages.push({ ...message, content });
    }
    request.messages = messages;
  },
  newEntry: (role, content) => ({ role, content, message: role === "user" ? { role } : undefined }),
  withText(entry, text) {
    if (entry.role !== "tool") return { ...entry, content: contentWithText(entry.content, text) };
    return { ...entry, content: asObjects(entry.content).map((block) => withResult(block, text)) };
  },
  maxTokensKey: () => "max_tokens",
});

/** A new result is no longer the failure that the old one was. */
function withResult(block: JsonObject, text: string): JsonObject {
  const content = resultWithText(block.content, text);
  if (content === block.content) return block;
  return { ...block, content, is_error: block.is_error === true ? undefined : block.is_error };
}
