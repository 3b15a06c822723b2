import {
  asLabel,
  asObject,
  asObjects,
  asString,
  definedFields,
  isObject,
  type JsonObject,
} from "../../../base/json.js";
import type { Message, Part } from "../../messages.js";
import {
  blobPart,
  mediaPart,
  neutralRole,
  otherPart,
  refusalParts,
  textParts,
  toolResultMessage,
  withWire,
} from "../../parts.js";
import { customToolCallPart, toolCallPart } from "../../tool-calls.js";

/** A Chat Completions `messages` list in neutral form. */
export function fromChatMessages(messages: unknown): Message[] {
  return asObjects(messages).map((message) => {
    const role = neutralRole(message.role);
    if (role === "tool") return toolResultMessage(asLabel(message.tool_call_id), contentParts(message.content));
    return { role, parts: chatMessageParts(message) };
  });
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
  return content || signature ? [definedFields({ type: "reasoning", content, signature })] : [];
}

function callPart(call: JsonObject): Part {
  if (isObject(call.custom)) return customToolCallPart(call.id, call.custom.name, call.custom.input);
  const { name, arguments: given } = asObject(call.function);
  return toolCallPart(call.id, name, given);
}

function contentParts(content: unknown): Part[] {
  return Array.isArray(content) ? asObjects(content).flatMap(blockParts) : textParts(content);
}

function blockParts(block: JsonObject): Part[] {
  switch (block.type) {
    case "text":
      return textParts(block.text);
    case "refusal":
      return refusalParts(block.refusal);
    case "thinking":
      return [{ type: "reasoning", content: thinkingText(block) }];
    case "image_url":
      return urlParts("image", asString(block.image_url) ?? asObject(block.image_url).url, block);
    case "file":
      return urlParts("document", asObject(block.file).file_data, block);
    case "input_audio": {
      const { format, data } = asObject(block.input_audio);
      const mimeType = typeof format === "string" ? `audio/${format}` : undefined;
      return [typeof data === "string" ? blobPart("audio", mimeType, data) : otherPart(block)];
    }
    default:
      return [otherPart(block)];
  }
}

function urlParts(modality: string, url: unknown, block: JsonObject): Part[] {
  return [typeof url === "string" ? mediaPart(modality, url) : otherPart(block)];
}

/** Mistral nests text blocks inside a thinking block. */
export function thinkingText(block: JsonObject): string {
  const pieces = asObjects(block.thinking).map((piece) => asString(piece.text) ?? "");
  return asString(block.thinking) ?? pieces.join("");
}
