import {
  asLabel,
  asNumber,
  asObject,
  asObjects,
  asString,
  definedFields,
  type JsonObject,
} from "../../../base/json.js";
import type { Message, Part } from "../../messages.js";
import { blobPart, mediaPart, neutralRole, otherPart, textParts, toolResultMessage, withWire } from "../../parts.js";
import type { Usage } from "../../provider.js";
import { toolCallPart } from "../../tool-calls.js";

/** An Anthropic `messages` list in neutral form, after the `system` prompt if there is one. */
export function fromAnthropicMessages(messages: unknown, system?: unknown): Message[] {
  const parts = fromAnthropicContent(system);
  const prompt: Message[] = parts.length > 0 ? [{ role: "system", parts }] : [];
  return [...prompt, ...asObjects(messages).flatMap(splitAtResults).map(neutralMessage)];
}

/** A string or a list of content blocks as neutral parts. */
export function fromAnthropicContent(content: unknown): Part[] {
  return Array.isArray(content) ? asObjects(content).flatMap(blockParts) : textParts(content);
}

/** Tool results travel inside user messages here, and are messages of their own everywhere else. */
export function splitAtResults(message: JsonObject): { role: Message["role"]; content: unknown }[] {
  const role = neutralRole(message.role);
  const blocks = asObjects(message.content);
  if (!blocks.some(isResult)) return [{ role, content: message.content }];

  const pieces: { role: Message["role"]; content: JsonObject[] }[] = [];
  for (const block of blocks) {
    const last = pieces.at(-1);
    if (isResult(block)) pieces.push({ role: "tool", content: [block] });
    else if (last?.role === role) last.content.push(block);
    else if (blockParts(block).length > 0) pieces.push({ role, content: [block] });
  }
  return pieces;
}

function neutralMessage({ role, content }: { role: Message["role"]; content: unknown }): Message {
  const result = asObjects(content).find(isResult);
  if (!result) return { role, parts: fromAnthropicContent(content) };
  const wire = { isError: result.is_error === true || undefined };
  return toolResultMessage(asLabel(result.tool_use_id), fromAnthropicContent(result.content), wire);
}

function isResult(block: JsonObject): boolean {
  return block.type === "tool_result";
}

function blockParts(block: JsonObject): Part[] {
  switch (block.type) {
    case "text":
      return textParts(block.text);
    case "thinking":
      return [reasoningPart(asString(block.thinking) ?? "", block.signature)];
    case "redacted_thinking":
      return [withWire(reasoningPart("", block.data), { redacted: true })];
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

function reasoningPart(content: string, signature: unknown): Part {
  return definedFields({ type: "reasoning", content, signature: asLabel(signature) });
}

function sourcePart(modality: string, source: JsonObject): Part | undefined {
  if (typeof source.url === "string") return mediaPart(modality, source.url);
  if (source.type !== "base64" || typeof source.data !== "string") return undefined;
  return blobPart(modality, asLabel(source.media_type), source.data);
}

/** Anthropic's `input_tokens` leaves out what was read from the cache and what was written to it. */
export function parseUsage(value: unknown): Usage {
  const usage = asObject(value);
  const uncached = total(usage, "input_tokens");
  const cacheReadTokens = total(usage, "cache_read_input_tokens");
  const cacheWriteTokens = total(usage, "cache_creation_input_tokens");
  return definedFields({
    inputTokens: uncached === undefined ? undefined : uncached + (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0),
    outputTokens: total(usage, "output_tokens"),
    cacheReadTokens,
    cacheWriteTokens,
    reasoningTokens: asNumber(asObject(usage.output_tokens_details).thinking_tokens),
  });
}

/** The top-level counts leave out a compaction. An advisor is another model at another price, so it is not added. */
function total(usage: JsonObject, key: string): number | undefined {
  const iterations = asObjects(usage.iterations).filter(({ type }) => type !== "advisor_message");
  const counts = iterations.flatMap((iteration) => asNumber(iteration[key]) ?? []);
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : asNumber(usage[key]);
}

/** Clients require the two main counts, so unknown ones are written as 0. */
export function renderUsage(usage: Usage): JsonObject {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens, cacheWriteTokens, reasoningTokens } = usage;
  return {
    input_tokens: Math.max(0, inputTokens - (cacheReadTokens ?? 0) - (cacheWriteTokens ?? 0)),
    cache_creation_input_tokens: cacheWriteTokens ?? null,
    cache_read_input_tokens: cacheReadTokens ?? null,
    output_tokens: outputTokens,
    output_tokens_details: reasoningTokens === undefined ? undefined : { thinking_tokens: reasoningTokens },
  };
}
