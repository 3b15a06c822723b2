import { asObject, asObjects, type JsonObject } from "../../../base/json.js";
import { blocksWithText, type Entry, joinEntries, turnsOf } from "../../block-messages.js";
import type { RequestLayout } from "../../editing.js";
import { modelPath } from "../../model-path.js";
import { type Content, type PortableMessage, portableHistory, refuseServerHistory } from "../../portable-history.js";
import type { ModelRequest, RenderedRequest, ToolChoice } from "../../provider.js";
import { renderTools, unsupportedMedia } from "../../rendering.js";
import { argumentsObjectOf } from "../../tool-calls.js";
import { BLOCKS, DOCUMENT_TYPES, readEntries } from "./parse.js";

export const path = modelPath("/model/", "/converse", "/converse-stream");

export function renderRequest(request: ModelRequest): RenderedRequest {
  refuseServerHistory(request);
  const { model = "", stream, maxTokens, temperature, toolChoice, jsonFormat } = request;
  const history = portableHistory(request);
  const blockOf = blockMaker();
  const system = history.flatMap(({ role, content }) => (role === "system" ? content.map(blockOf) : []));
  const tools = renderTools(request, ({ name, description, parameters }) => ({
    toolSpec: { name, description, inputSchema: { json: { type: "object", ...asObject(parameters) } } },
  }));
  // There is no choice of no tool. Leaving the tools out does the same, but a history with calls needs them.
  const isOff = toolChoice === "none" && !history.some(({ role }) => role === "tool");
  const jsonSchema = jsonFormat?.schema && { name: jsonFormat.name, schema: JSON.stringify(jsonFormat.schema) };
  const body = {
    system: system.length > 0 ? system : undefined,
    messages: turnsOf(history, (message) => blocksOf(message, blockOf)),
    toolConfig: tools.length > 0 && !isOff ? { tools, toolChoice: wireChoice(toolChoice) } : undefined,
    outputConfig: jsonSchema ? { textFormat: { type: "json_schema", structure: { jsonSchema } } } : undefined,
    inferenceConfig: { maxTokens, temperature },
  };
  return { path: path.to(model, stream), body: JSON.stringify(body) };
}

/** Leaving it to the model is the default, and some models refuse to be told so. */
function wireChoice(choice: ToolChoice | undefined): JsonObject | undefined {
  if (typeof choice === "object") return { tool: choice };
  return choice === "required" ? { any: {} } : undefined;
}

function blocksOf(message: PortableMessage, blockOf: (part: Content) => JsonObject): JsonObject[] {
  const content = message.content.map(blockOf);
  if (message.role === "tool")
    return [{ toolResult: { toolUseId: message.callId, content, status: message.isError ? "error" : undefined } }];
  const uses = message.calls.map((call) => ({ toolUseId: call.id, name: call.name, input: argumentsObjectOf(call) }));
  return [...content, ...uses.map((toolUse) => ({ toolUse }))];
}

/** Each document needs a name of its own. */
function blockMaker(): (part: Content) => JsonObject {
  let documents = 0;
  return (part) => {
    if (part.type === "text") return { text: part.content };
    const { modality, mime_type: type } = part;
    if (part.type === "uri" || !type) throw unsupportedMedia(modality, "Bedrock");
    const format = Object.keys(DOCUMENT_TYPES).find((key) => DOCUMENT_TYPES[key] === type) ?? type.split("/")[1];
    const name = modality === "document" ? `document ${++documents}` : undefined;
    return { [modality]: { format, name, source: { bytes: part.content } } };
  };
}

export const EDITING: RequestLayout<Entry> = {
  readEntries,
  writeEntries(request, entries) {
    request.system = entries.find(({ message }) => !message)?.content;
    request.messages = joinEntries(entries, "content");
  },
  newEntry: (role, text) => ({ role, content: [{ text }], message: role === "user" ? { role } : undefined }),
  withText(entry, text) {
    if (entry.role !== "tool") return { ...entry, content: blocksWithText(entry.content, text, BLOCKS) };
    const [result, ...others] = asObjects(entry.content);
    const { toolUseId } = asObject(result?.toolResult);
    return { ...entry, content: [{ toolResult: { toolUseId, content: [{ text }] } }, ...others] };
  },
  maxTokensKey: (request) =>
    `inferenceConfig.${"max_new_tokens" in asObject(request.inferenceConfig) ? "max_new_tokens" : "maxTokens"}`,
};
