import { asObjects, definedFields, isObject, type JsonObject } from "../../base/json.js";
import { fromAnthropicResponse } from "../../providers/apis/anthropic-messages/parse.js";
import { fromChatCompletion } from "../../providers/apis/openai-chat/parse.js";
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
  const isResponses = body.model !== undefined && (typeof body.input === "string" || Array.isArray(body.input));
  if (!isResponses && !isListWith(body.messages, "role")) return undefined;
  const messages = isResponses
    ? readItems(body.input, body.instructions)
    : withSystem(readMessages(body.messages), body.system);
  return { ...requestSettings(body), messages, tools: readTools(body.tools ?? body.functions ?? []), body };
}

/** Likewise for a response body. */
export function readKeptResponse(body: JsonObject): ModelResponse | undefined {
  if (isListWith(body.choices, "message")) return fromChatCompletion(body);
  if (body.object === "response" && Array.isArray(body.output)) return fromResponse(body);
  const isAnthropic = body.type === "message" && "stop_reason" in body && Array.isArray(body.content);
  return isAnthropic ? fromAnthropicResponse(body) : undefined;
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
