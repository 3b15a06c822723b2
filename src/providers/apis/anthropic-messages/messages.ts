import { asLabel, asObject, asObjects, asString, definedFields, type JsonObject } from "../../../base/json.js";
import type { Message, Part } from "../../messages.js";
import { blobPart, mediaPart, neutralRole, otherPart, textParts, toolResultMessage, withWire } from "../../parts.js";
import { toolCallPart } from "../../tool-calls.js";

/** An Anthropic `messages` list in neutral form, after the `system` prompt if there is one. */
export function fromAnthropicMessages(messages: unknown, system?: unknown): Message[] {
  const parts = fromAnthropicContent(system);
  const prompt: Message[] = parts.length > 0 ? [{ role: "system", parts }] : [];
  return [...prompt, ...asObjects(messages).flatMap(splitMessage)];
}

/** A string or a list of content blocks as neutral parts. */
export function fromAnthropicContent(content: unknown): Part[] {
  return Array.isArray(content) ? asObjects(content).flatMap(blockParts) : textParts(content);
}

/** Tool results travel inside user messages here, and are messages of their own everywhere else. */
function splitMessage(message: JsonObject): Message[] {
  const role = neutralRole(message.role);
  const blocks = asObjects(message.content);
  if (!blocks.some((block) => block.type === "tool_result"))
    return [{ role, parts: fromAnthropicContent(message.content) }];

  const messages: Message[] = [];
  for (const block of blocks) {
    if (block.type === "tool_result") {
      const wire = { isError: block.is_error === true || undefined };
      messages.push(toolResultMessage(asLabel(block.tool_use_id), fromAnthropicContent(block.content), wire));
      continue;
    }
    const parts = blockParts(block);
    const last = messages.at(-1);
    if (last?.role === role) last.parts.push(...parts);
    else if (parts.length > 0) messages.push({ role, parts });
  }
  return messages;
}

function blockParts(block: JsonObject): Part[] {
  switch (block.type) {
    case "text":
      return textParts(block.text);
    case "thinking":
      return [
        definedFields({
          type: "reasoning",
          content: asString(block.thinking) ?? "",
          signature: asLabel(block.signature),
        }),
      ];
    case "redacted_thinking":
      return [
        definedFields({ type: "reasoning", content: "", signature: asLabel(block.data), wire: { redacted: true } }),
      ];
    case "tool_use":
      return [withWire(toolCallPart(block.id, block.name, block.input), { namespace: asLabel(block.toolset_name) })];
    case "image":
    case "document":
      return [sourcePart(block.type, asObject(block.source)) ?? otherPart(block)];
    default:
      // Server tools are here too: the agent neither runs nor answers them, so they are not tool calls.
      return [otherPart(block)];
  }
}

function sourcePart(modality: string, source: JsonObject): Part | undefined {
  if (typeof source.url === "string") return mediaPart(modality, source.url);
  if (source.type !== "base64" || typeof source.data !== "string") return undefined;
  return blobPart(modality, asLabel(source.media_type), source.data);
}
