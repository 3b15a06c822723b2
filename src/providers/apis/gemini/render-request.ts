import { RewindError } from "../../../base/errors.js";
import { asObject, asObjects, isObject, type JsonObject, parseJson } from "../../../base/json.js";
import { blocksWithText, type Entry, joinEntries, turnsOf } from "../../block-messages.js";
import { requestEditor } from "../../editing.js";
import {
  type Content,
  type PortableMessage,
  portableHistory,
  refuseServerHistory,
  withMediaAfterResults,
} from "../../portable-history.js";
import type { ModelRequest, RenderedRequest, RequestEdit, ToolChoice } from "../../provider.js";
import { textIn } from "../../rendering.js";
import { pathOf } from "../../settings.js";
import { argumentsObjectOf } from "../../tool-calls.js";
import type { ApiRequest, HistoryRepair } from "../../wire-api.js";
import { field, keyIn, layout, listOf } from "./fields.js";
import { BLOCKS, readEntries } from "./parse.js";

const bareName = (model = "") => model.replace(/^models\//, "");

export function renderRequest(request: ModelRequest): RenderedRequest {
  refuseServerHistory(request);
  const { toolChoice, jsonFormat } = request;
  const history = withMediaAfterResults(portableHistory(request));
  const prompt = history.flatMap(({ role, content }) => (role === "system" ? content.map(partOf) : []));
  const functionDeclarations = request.tools
    .filter(({ builtIn }) => !builtIn)
    .map(({ name, description, parameters }) => ({ name, description, parametersJsonSchema: parameters }));
  const builtIn = request.tools.flatMap((tool) => tool.builtIn ?? []);
  const tools = functionDeclarations.length > 0 ? [{ functionDeclarations }, ...builtIn] : builtIn;
  const body = {
    systemInstruction: prompt.length > 0 ? { parts: prompt } : undefined,
    contents: turnsOf(history, blocksOf).map(({ role, content }) => ({
      role: role === "assistant" ? "model" : role,
      parts: content,
    })),
    ...(tools.length > 0 && { tools, toolConfig: toolChoice && { functionCallingConfig: wireChoice(toolChoice) } }),
    generationConfig: {
      maxOutputTokens: request.maxTokens,
      temperature: request.temperature,
      ...(jsonFormat && { responseMimeType: "application/json", responseJsonSchema: jsonFormat.schema }),
    },
  };
  const method = request.stream ? "streamGenerateContent?alt=sse" : "generateContent";
  return { path: `/models/${encodeURIComponent(bareName(request.model))}:${method}`, body: JSON.stringify(body) };
}

function wireChoice(choice: ToolChoice): JsonObject {
  if (typeof choice === "object") return { mode: "ANY", allowedFunctionNames: [choice.name] };
  return { mode: choice === "required" ? "ANY" : choice.toUpperCase() };
}

/** Calls and results are paired by name and order. Vertex AI refuses their ids. */
function blocksOf(message: PortableMessage): JsonObject[] {
  if (message.role === "tool")
    return [
      { functionResponse: { name: message.toolName, response: resultOf(textIn(message.content), message.isError) } },
    ];
  const calls = message.calls.map((call) => ({ functionCall: { name: call.name, args: argumentsObjectOf(call) } }));
  return [...message.content.map(partOf), ...calls];
}

function resultOf(text: string, isError = false): JsonObject {
  const value = parseJson(text);
  if (isError && !asObject(value).error) return { error: text };
  return isObject(value) ? value : { output: text };
}

export function partOf(part: Content): JsonObject {
  if (part.type === "text") return { text: part.content };
  if (part.type === "uri") return { fileData: { mimeType: part.mime_type, fileUri: part.uri } };
  return { inlineData: { mimeType: part.mime_type, data: part.content } };
}

const edit = requestEditor<Entry>({
  readEntries,
  writeEntries(request, entries) {
    const key = keyIn(request, "systemInstruction");
    const parts = entries.find(({ message }) => !message)?.content;
    request[key] = parts && { ...asObject(request[key]), parts };
    request.contents = joinEntries(entries, "parts");
  },
  newEntry: (role, text) => ({ role, content: [{ text }], message: role === "user" ? { role } : undefined }),
  withText(entry, text) {
    if (entry.role !== "tool") return { ...entry, content: blocksWithText(entry.content, text, BLOCKS) };
    const [part = {}] = asObjects(entry.content);
    const key = keyIn(part, "functionResponse");
    return { ...entry, content: [{ [key]: { ...asObject(part[key]), response: resultOf(text), parts: undefined } }] };
  },
  maxTokensKey: (request) => pathOf(layout, "max_tokens", request),
  modelInUrl: /(?<=\/models\/)[^/:]+(?=:)/,
  modelOnlyInUrl: true,
});

export function editRequest(request: ApiRequest, { model, ...changes }: RequestEdit): ApiRequest {
  if ((model ?? changes.system) !== undefined && field(parseJson(request.body), "cachedContent")) {
    const message = "The request uses cached content, which fixes its model and its system prompt.";
    throw new RewindError("BAD_INPUT", message, { next: "Edit a message instead, or record the agent with no cache." });
  }
  return edit(request, { ...changes, model: model && bareName(model) });
}

/** Google's documented value for a call that the model did not make itself. */
const NO_SIGNATURE = "skip_thought_signature_validator";

/** Only the first call of each answer since the user's last words is checked. */
export const signCalls: HistoryRepair = (body, { traits }, note) => {
  if (!traits.signsCalls) return;
  const contents = listOf(body.contents);
  const asked = contents.findLastIndex(({ role, parts }) => role !== "model" && !listOf(parts).some(BLOCKS.isResult));
  for (const { parts } of contents.slice(asked + 1)) {
    const call = listOf(parts).find((part) => field(part, "functionCall"));
    if (!call || field(call, "thoughtSignature")) continue;
    call.thoughtSignature = NO_SIGNATURE;
    note("contents", "tool calls that this model did not make get the signature that skips its check");
  }
};
