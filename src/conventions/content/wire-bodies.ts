import {
  asLabel,
  asObject,
  asObjects,
  definedFields,
  isObject,
  type JsonObject,
  withoutNulls,
} from "../../base/json.js";
import { valueAt } from "../../base/json-path.js";
import { fromAnthropicResponse } from "../../providers/apis/anthropic-messages/parse.js";
import { fromConverse, readRequest as readConverse } from "../../providers/apis/bedrock-converse/parse.js";
import { field } from "../../providers/apis/gemini/fields.js";
import {
  parseRequest as parseGeminiRequest,
  parseResponse as parseGeminiResponse,
} from "../../providers/apis/gemini/parse.js";
import { fromChatCompletion } from "../../providers/apis/openai-chat/parse.js";
import { fromTextCompletion, promptOf } from "../../providers/apis/openai-completions/api.js";
import { fromResponse, historyIds, inputMessages } from "../../providers/apis/openai-responses/parse.js";
import type { Message } from "../../providers/messages.js";
import { readSettings } from "../../providers/parsing.js";
import type { ModelResponse } from "../../providers/provider.js";
import { isListWith } from "../attribute-values.js";
import type { KeptRequest } from "../convention.js";
import { readMessages, readTools, withSystem } from "./messages.js";

/** The settings in a request body of any of the APIs, or in what is left of one. */
export function requestSettings(body: JsonObject): KeptRequest {
  const { model, stream, maxTokens, temperature } = readSettings(body);
  return definedFields({ model, stream: stream || undefined, maxTokens, temperature, ...historyIds(body) });
}

/** A request body that a span kept whole, without saying which API it was for. */
export function readKeptRequest(body: JsonObject): KeptRequest | undefined {
  if (body.contents !== undefined) return readGeminiRequest(body);
  if (body.model !== undefined && body.messages === undefined && promptOf(body) !== undefined) {
    const messages = readMessages([{ content: promptOf(body) }]);
    return { ...requestSettings(body), messages, tools: [], body, isCompletion: true };
  }
  const isResponses = body.model !== undefined && (typeof body.input === "string" || Array.isArray(body.input));
  if (!isResponses && !isListWith(body.messages, "role")) return undefined;
  const messages = isResponses
    ? readItems(body.input, body.instructions)
    : withSystem(readMessages(body.messages), body.system);
  const tools = body.toolConfig ? readConverse({ body: JSON.stringify(body) }).tools : undefined;
  return {
    ...requestSettings({ model: body.modelId, ...body }),
    messages,
    tools: tools ?? readTools(body.tools ?? body.functions ?? []),
    body,
  };
}

/** Google's SDKs take the instructions, the tools and the settings in one `config`, and a text for any content. */
function readGeminiRequest({ model, contents, config, ...others }: JsonObject): KeptRequest | undefined {
  const asContent = (value: unknown) => (typeof value === "string" ? { parts: [{ text: value }] } : value);
  const listed = [contents].flat().map(asContent);
  if (!isListWith(listed, "parts")) return undefined;
  const [systemInstruction, tools, toolConfig] = ["systemInstruction", "tools", "toolConfig"].map((name) =>
    field(config, name),
  );
  const moved = config && {
    systemInstruction: asContent(systemInstruction),
    tools,
    toolConfig,
    generationConfig: config,
  };
  const body = JSON.stringify({ ...others, ...asObject(moved), contents: listed }, partsWithoutNulls);
  const { stream: _, ...request } = parseGeminiRequest({ method: "POST", url: "", body });
  return { ...request, model: asLabel(model)?.replace(/^models\//, ""), parameters: asObject(config) };
}

/** Only there: in a call's arguments and a result, null is the app's own. */
function partsWithoutNulls(key: string, value: unknown): unknown {
  return key === "parts" ? asObjects(value).map(withoutNulls) : value;
}

/** Likewise for a response body. */
export function readKeptResponse(body: JsonObject): ModelResponse | undefined {
  if (isListWith(body.choices, "message")) return fromChatCompletion(body);
  if (isListWith(body.choices, "text")) return fromTextCompletion(body);
  if (body.object === "response" && Array.isArray(body.output)) return withoutFakeId(fromResponse(body), body.output);
  if (body.type === "message" && "stop_reason" in body && Array.isArray(body.content))
    return fromAnthropicResponse(body);
  if (isObject(asObject(body.output).message) && "stopReason" in body) return fromConverse(body);
  // Google's ADK has one candidate's fields at the top.
  const candidates = Array.isArray(asObject(body.content).parts) && body.partial !== true ? [body] : body.candidates;
  if (!isListWith(candidates, "content")) return undefined;
  return parseGeminiResponse(Buffer.from(JSON.stringify({ ...body, candidates }, partsWithoutNulls)));
}

/** The Agents SDK writes a chat stream in the form of a Responses response, with the true id on its items. */
function withoutFakeId(response: ModelResponse, output: unknown[]): ModelResponse {
  const id = asLabel(valueAt(output, "0.provider_data.response_id"));
  return response.id === "__fake_id__" ? { ...response, id } : response;
}

/** Responses input items, as the API spells them or as the Agents SDK does. */
export function readItems(input: unknown, instructions?: unknown): Message[] {
  return inputMessages({ instructions, input: Array.isArray(input) ? asObjects(input).map(wireItem) : input });
}

function wireItem(item: JsonObject): JsonObject {
  if (item.callId === undefined) return item;
  const type = item.type === "function_call_result" ? "function_call_output" : item.type;
  return { ...item, type, call_id: item.callId, output: isObject(item.output) ? [item.output] : item.output };
}
