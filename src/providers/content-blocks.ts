/** Reads the content of a message. No block type means two things in two APIs, so one reader serves them all. */
import { asLabel, asObject, asObjects, asString, type JsonObject } from "../base/json.js";
import type { Part } from "./messages.js";
import { blobPart, mediaPart, otherPart, reasoningPart, refusalParts, textParts, withWire } from "./parts.js";
import { toolCallPart } from "./tool-calls.js";

/** `content` is a string or a list of blocks. */
export function contentParts(content: unknown): Part[] {
  return Array.isArray(content) ? asObjects(content).flatMap(blockParts) : textParts(content);
}

function blockParts(block: JsonObject): Part[] {
  switch (block.type) {
    case "text":
    case "input_text":
    case "output_text":
      return textParts(block.text);
    case "refusal":
      return refusalParts(block.refusal);
    case "thinking":
      return [reasoningPart(thinkingText(block), block.signature)];
    case "redacted_thinking":
      return [withWire(reasoningPart("", block.data), { redacted: true })];
    case "tool_use":
      return [withWire(toolCallPart(block.id, block.name, block.input), { namespace: asLabel(block.toolset_name) })];
    default:
      // Server tools are here too: the agent neither runs nor answers them, so they are not tool calls.
      return [mediaOf(block) ?? otherPart(block)];
  }
}

/** Mistral nests text blocks inside a thinking block. */
export function thinkingText(block: JsonObject): string {
  const pieces = asObjects(block.thinking).map((piece) => asString(piece.text) ?? "");
  return asString(block.thinking) ?? pieces.join("");
}

const MEDIA_BLOCK = /^(?:input_)?(image|audio|file|document)(?:_url)?$/;

/** Nothing for a block that is not media, or that only names an uploaded file. */
function mediaOf(block: JsonObject): Part | undefined {
  const kind = MEDIA_BLOCK.exec(asString(block.type) ?? "")?.[1];
  if (!kind) return undefined;
  const modality = kind === "file" ? "document" : kind;
  // Anthropic and Chat Completions nest these fields, and Responses has them on the block.
  const source = asObject(block.source ?? block.image_url ?? block.file ?? block.input_audio);
  const url = asLabel(source.url ?? source.file_data ?? block.image_url ?? block.file_url ?? block.file_data);
  if (url) return mediaPart(modality, url);
  if (typeof source.data !== "string") return undefined;
  if (source.type === "base64") return blobPart(modality, asLabel(source.media_type), source.data);
  const format = asLabel(source.format);
  return block.input_audio ? blobPart(modality, format && `audio/${format}`, source.data) : undefined;
}
