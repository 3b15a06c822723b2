import { asObject, asObjects, type JsonObject } from "../../../base/json.js";
import { type Entry, joinEntries, turnsOf } from "../../block-messages.js";
import { contentWithText, type RequestLayout, resultWithText } from "../../editing.js";
import { type Content, type PortableMessage, portableHistory, refuseServerHistory } from "../../portable-history.js";
import type { ModelRequest, RenderedRequest, ToolChoice } from "../../provider.js";
import { renderContent, renderTools, unsupportedMedia } from "../../rendering.js";
import { argumentsObjectOf } from "../../tool-calls.js";
import { BLOCKS, readEntries } from "./parse.js";

/** The API requires a limit, and every one of its models allows this much. */
const DEFAULT_MAX_TOKENS = 4096;

export function renderRequest(request: ModelRequest): RenderedRequest {
  refuseServerHistory(request);
  const { toolChoice } = request;
  const history = portableHistory(request);
  const prompt = history.flatMap(({ role, content }) => (role === "system" ? content : []));
  const schema = request.jsonFormat?.schema;
  const tools = renderTools(request, ({ name, description, parameters }) => ({
    name,
    description,
    input_schema: { type: "object", ...asObject(parameters) },
  }));
  const body = {
    model: request.model,
    max_tokens: request.maxTokens ?? DEFAULT_MAX_TOKENS,
    system: renderContent(prompt, blockOf) || undefined,
    messages: turnsOf(history, blocksOf),
    ...(tools.length > 0 && { tools, tool_choice: toolChoice && wireChoice(toolChoice) }),
    output_config: schema === undefined ? undefined : { format: { type: "json_schema", schema } },
    temperature: request.temperature,
    stream: request.stream || undefined,
  };
  return { path: "/messages", body: JSON.stringify(body) };
}

function wireChoice(choice: ToolChoice): JsonObject {
  if (typeof choice === "object") return { type: "tool", ...choice };
  return { type: choice === "required" ? "any" : choice };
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

export const EDITING: RequestLayout<Entry> = {
  readEntries,
  writeEntries(request, entries) {
    request.system = entries.find(({ message }) => !message)?.content || undefined;
    request.messages = joinEntries(entries, "content");
  },
  newEntry: (role, content) => ({ role, content, message: role === "user" ? { role } : undefined }),
  withText(entry, text) {
    if (entry.role !== "tool") return { ...entry, content: contentWithText(entry.content, text) };
    return {
      ...entry,
      content: asObjects(entry.content).map((block) => (BLOCKS.isResult(block) ? withResult(block, text) : block)),
    };
  },
  maxTokensKey: () => "max_tokens",
};

/** A new result is no longer the failure that the old one was. */
function withResult(block: JsonObject, text: string): JsonObject {
  const content = resultWithText(block.content, text);
  if (content === block.content) return block;
  return { ...block, content, is_error: block.is_error === true ? undefined : block.is_error };
}
