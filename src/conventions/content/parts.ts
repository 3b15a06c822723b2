import {
  asLabel,
  asObject,
  asString,
  definedFields,
  isObject,
  type JsonObject,
  withoutNulls,
} from "../../base/json.js";
import { BLOCKS as CONVERSE } from "../../providers/apis/bedrock-converse/parse.js";
import { field } from "../../providers/apis/gemini/fields.js";
import { BLOCKS as GEMINI } from "../../providers/apis/gemini/parse.js";
import { itemParts } from "../../providers/apis/openai-responses/parse.js";
import { contentParts } from "../../providers/content-blocks.js";
import type { Part } from "../../providers/messages.js";
import {
  blobPart,
  mediaPart,
  modalityOf,
  otherPart,
  reasoningPart,
  textParts,
  toolResultMessage,
  withWire,
} from "../../providers/parts.js";
import { toolCallPart } from "../../providers/tool-calls.js";
import { isListWith, unwrapped } from "../attribute-values.js";

/**
 * A message's content as neutral parts. Instrumentations pass on whatever blocks their framework or provider uses, in
 * any vocabulary, so blocks are told apart by their own shape.
 */
export function readParts(content: unknown): Part[] {
  const partsOf = (block: unknown) => (isObject(block) ? blockParts(block) : textParts(block));
  return Array.isArray(content) ? content.flatMap(partsOf) : partsOf(content);
}

/** Arguments that were not kept stay undefined, where a provider's reader would take them for `{}`. */
export function keptCall(id: unknown, name: unknown, given: unknown): Part {
  const part = toolCallPart(id, name, given);
  const wasKept = given !== undefined && given !== null;
  return part.type === "tool_call" && !wasKept ? { ...part, arguments: undefined } : part;
}

/** A tool's result as the model was sent it: data goes on the wire as JSON text. */
export function resultParts(id: unknown, result: unknown): Part[] {
  if (result === undefined) return [definedFields({ type: "tool_call_response", id: asLabel(id), response: result })];
  const isContent = typeof result === "string" || isBlockList(result);
  return toolResultMessage(asLabel(id), readParts(isContent ? result : JSON.stringify(result))).parts;
}

export function isBlockList(value: unknown): value is JsonObject[] {
  const isBlock = (block: JsonObject) =>
    /^((input_|output_)?text|image(_url)?|document|blob|uri)$/.test(asString(block.type) ?? "") ||
    (Object.keys(block).length === 1 && ["text", "json", "toolUse", "toolResult"].some((key) => key in block));
  return isListWith(value, "type", "text", "json", "toolUse", "toolResult") && value.every(isBlock);
}

function blockParts(block: JsonObject): Part[] {
  // The AI SDK keeps what is particular to a provider beside the part.
  const { openai, anthropic } = asObject(block.providerOptions);
  const itemId = asLabel(asObject(openai).itemId);
  const modality = asString(block.modality) ?? "document";
  switch (block.type) {
    case "text":
    case "input_text":
    case "output_text": {
      const text = block.content ?? block.text ?? "";
      return typeof text === "string" ? textParts(text).map((part) => withWire(part, { itemId })) : [otherPart(block)];
    }
    case "function_call":
      return itemParts(block);
    case "reasoning": {
      if (Array.isArray(block.summary)) return itemParts(block);
      const content = asString(block.content ?? block.text ?? block.reasoning) ?? "";
      const signature = block.signature ?? asObject(anthropic).signature ?? asObject(openai).reasoningEncryptedContent;
      return [reasoningPart(content, signature, itemId)];
    }
    case "tool_call": {
      // On Responses, `id` names the item and `call_id` the call.
      const call = keptCall(block.call_id ?? block.id, block.name, block.arguments ?? block.args);
      return [withWire(call, { itemId: block.call_id ? asLabel(block.id) : undefined })];
    }
    case "tool-call":
      return [withWire(keptCall(block.toolCallId, block.toolName, block.input ?? block.args), { itemId })];
    case "tool_call_response":
      return resultParts(block.call_id ?? block.id, "response" in block ? block.response : block.result);
    case "tool-result":
      return resultParts(block.toolCallId, isObject(block.output) ? block.output.value : block.result);
    case "tool_result":
      return resultParts(block.tool_use_id, block.content ?? "");
    case "blob":
      return [blobPart(modality, asLabel(block.mime_type), asString(block.content) ?? "")];
    case "uri":
      return [mediaPart(modality, asString(block.uri) ?? "")];
    case "file":
      return typeof block.data === "string" ? [filePart(block.data, block)] : contentParts([block]);
    case undefined:
      return untypedParts(block);
    default:
      return contentParts([block]);
  }
}

function filePart(data: string, block: JsonObject): Part {
  const mimeType = asLabel(block.mediaType ?? block.mimeType);
  const modality = modalityOf(mimeType);
  return /^(data|https?):/.test(data) ? mediaPart(modality, data) : blobPart(modality, mimeType, data);
}

/** Bedrock Converse and Gemini name a block by its key. */
function untypedParts(dumped: JsonObject): Part[] {
  const block = withoutNulls(dumped);
  const { toolUse, toolResult } = block;
  const response = field(block, "functionResponse");
  if (isObject(toolUse)) return [keptCall(toolUse.toolUseId, toolUse.name, toolUse.input)];
  if (isObject(toolResult)) return resultParts(toolResult.toolUseId, toolResult.content);
  if (isObject(response)) return resultParts(response.id, unwrapped(response.response, "output", "error"));
  const isGemini = Object.keys(block).some((key) => /^(text|function_?call|(inline|file)_?data)$/i.test(key));
  return (isGemini ? GEMINI : CONVERSE).partsOf(block);
}
