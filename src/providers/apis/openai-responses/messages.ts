import { asLabel, asObjects, asString, definedFields, type JsonObject } from "../../../base/json.js";
import type { Message, Part } from "../../messages.js";
import {
  mediaPart,
  neutralRole,
  otherPart,
  refusalParts,
  textParts,
  toolResultMessage,
  withWire,
} from "../../parts.js";
import { customToolCallPart, toolCallPart } from "../../tool-calls.js";

/** A Responses `input` (a string or a list of items) in neutral form, after the `instructions` if there are any. */
export function fromResponsesInput(input: unknown, instructions?: unknown): Message[] {
  const prompt = textParts(instructions);
  const messages: Message[] = prompt.length > 0 ? [{ role: "system", parts: prompt }] : [];
  const items = typeof input === "string" ? [{ role: "user", content: input }] : asObjects(input);
  for (const message of items.map(itemMessage)) {
    const last = messages.at(-1);
    // One assistant turn is several items here: reasoning, text and each call.
    if (message.role === "assistant" && last?.role === "assistant") last.parts.push(...message.parts);
    else messages.push(message);
  }
  return messages;
}

/** A response's `output` as the parts of one answer. */
export function fromResponsesOutput(output: unknown): Part[] {
  return asObjects(output).flatMap(itemParts);
}

export function itemMessage(item: JsonObject): Message {
  const type = itemType(item);
  if (type === "message") return { role: neutralRole(item.role), parts: itemParts(item) };
  if (type === "function_call_output" || type === "custom_tool_call_output") {
    return toolResultMessage(asLabel(item.call_id), contentParts(item.output));
  }
  if (type === "mcp_approval_response") return { role: "user", parts: itemParts(item) };
  // A reference does not say whose item it names; clients use them for the model's own output.
  return { role: type.endsWith("_call_output") ? "tool" : "assistant", parts: itemParts(item) };
}

/** The type is optional on exactly these two. */
export function itemType(item: JsonObject): string {
  return asString(item.type) ?? (item.role === undefined ? "item_reference" : "message");
}

function itemParts(item: JsonObject): Part[] {
  const type = itemType(item);
  const itemId = asLabel(item.id);
  const wire = { itemId, namespace: asLabel(item.namespace), phase: asLabel(item.phase) };
  switch (type) {
    case "message":
      return contentParts(item.content).map((part) => withWire(part, wire));
    case "reasoning": {
      const content = joinedText(item.content) || joinedText(item.summary);
      return [definedFields({ type: "reasoning", content, id: itemId, signature: asLabel(item.encrypted_content) })];
    }
    case "function_call":
      return [withWire(toolCallPart(item.call_id, item.name, item.arguments), wire)];
    case "custom_tool_call":
      return [withWire(customToolCallPart(item.call_id, item.name, item.input), wire)];
    default:
      return [otherPart({ ...item, type })];
  }
}

function joinedText(blocks: unknown): string {
  const paragraphs = asObjects(blocks).flatMap((block) => asLabel(block.text) ?? []);
  return paragraphs.join("\n\n");
}

function contentParts(content: unknown): Part[] {
  return Array.isArray(content) ? asObjects(content).flatMap(blockParts) : textParts(content);
}

function blockParts(block: JsonObject): Part[] {
  switch (block.type) {
    case "input_text":
    case "output_text":
    case "text":
      return textParts(block.text);
    case "refusal":
      return refusalParts(block.refusal);
    case "input_image":
    case "input_file": {
      const url = asLabel(block.image_url ?? block.file_url ?? block.file_data);
      return [url ? mediaPart(block.type === "input_image" ? "image" : "document", url) : otherPart(block)];
    }
    default:
      return [otherPart(block)];
  }
}
