import { asLabel, asObject, asObjects, asString, isObject, type JsonObject } from "../../../base/json.js";
import { contentParts } from "../../content-blocks.js";
import { answerMessage } from "../../finish-reason.js";
import type { Message, Part } from "../../messages.js";
import { parseOpenaiUsage } from "../../openai-usage.js";
import { errorOf, neutralResponse, requestParser } from "../../parsing.js";
import { neutralRole, reasoningPart, refusalParts, toolResultMessage, withWire } from "../../parts.js";
import type { ModelResponse } from "../../provider.js";
import { customToolCallPart, toolCallPart } from "../../tool-calls.js";

export const parseRequest = requestParser((request) => ({
  streamUsage: request.stream === true ? asObject(request.stream_options).include_usage === true : undefined,
  messages: asObjects(request.messages).map(neutralMessage),
}));

function neutralMessage(message: JsonObject): Message {
  const role = neutralRole(message.role);
  if (role === "tool") return toolResultMessage(asLabel(message.tool_call_id), contentParts(message.content));
  return { role, parts: chatMessageParts(message) };
}

export function fromChatCompletion(completion: JsonObject): ModelResponse {
  const choices = asObjects(completion.choices);
  // OpenRouter reports the failure of the model behind it inside the choice.
  const error = errorOf(completion) ?? errorOf({ error: choices.find((choice) => choice.error)?.error });
  const answers = choices.map((choice) =>
    answerMessage(chatMessageParts(asObject(choice.message)), error ? "error" : choice.finish_reason),
  );
  const usage = parseOpenaiUsage(completion, "prompt_tokens", "completion_tokens");
  return neutralResponse(completion, answers, usage, error);
}

export function chatMessageParts(message: JsonObject): Part[] {
  const parts = [...reasoningParts(message), ...contentParts(message.content), ...refusalParts(message.refusal)];
  if (isObject(message.audio)) parts.push({ type: "other", name: "audio", value: message.audio });
  if (isObject(message.function_call)) {
    const { name, arguments: given } = message.function_call;
    parts.push(withWire(toolCallPart(undefined, name, given), { callStyle: "legacy" }));
  }
  return [...parts, ...asObjects(message.tool_calls).map(callPart)];
}

/** DeepSeek says `reasoning_content`, Groq and Ollama `reasoning`, and OpenRouter repeats that in `reasoning_details`. */
function reasoningParts(message: JsonObject): Part[] {
  const details = asObjects(message.reasoning_details);
  const content =
    asLabel(message.reasoning_content) ??
    asLabel(message.reasoning) ??
    details.map((detail) => asString(detail.text ?? detail.summary) ?? "").join("");
  const signature = details.map((detail) => asLabel(detail.signature ?? detail.data)).findLast(Boolean);
  return content || signature ? [reasoningPart(content, signature)] : [];
}

function callPart(call: JsonObject): Part {
  if (isObject(call.custom)) return customToolCallPart(call.id, call.custom.name, call.custom.input);
  const { name, arguments: given } = asObject(call.function);
  return toolCallPart(call.id, name, given);
}
