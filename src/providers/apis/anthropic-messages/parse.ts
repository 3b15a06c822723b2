import { asLabel, asNumber, asObject, asObjects, definedFields, type JsonObject } from "../../../base/json.js";
import { contentParts } from "../../content-blocks.js";
import { answerMessage } from "../../finish-reason.js";
import type { Message } from "../../messages.js";
import { errorOf, neutralResponse, requestParser } from "../../parsing.js";
import { neutralRole, toolResultMessage } from "../../parts.js";
import type { ModelResponse, Usage } from "../../provider.js";

/** The piece of a request that is read as one neutral message. */
export interface Entry {
  role: Message["role"];
  content: unknown;
  /** The message that holds it, which a tool result shares with others. None for the `system` field. */
  message?: JsonObject;
}

export const parseRequest = requestParser((request) => ({ messages: readEntries(request).map(neutralMessage) }));

export function readEntries({ system, messages }: JsonObject): Entry[] {
  const entries = asObjects(messages).flatMap(splitAtResults);
  return contentParts(system).length > 0 ? [{ role: "system", content: system }, ...entries] : entries;
}

/** Tool results travel inside user messages here, and are messages of their own everywhere else. */
function splitAtResults(message: JsonObject): Entry[] {
  const role = neutralRole(message.role);
  const blocks = asObjects(message.content);
  if (!blocks.some(isResult)) return [{ role, content: message.content, message }];

  const entries: (Entry & { content: JsonObject[] })[] = [];
  for (const block of blocks) {
    const last = entries.at(-1);
    if (isResult(block)) entries.push({ role: "tool", content: [block], message });
    else if (last?.role === role) last.content.push(block);
    else if (contentParts([block]).length > 0) entries.push({ role, content: [block], message });
  }
  return entries;
}

function neutralMessage({ role, content }: Entry): Message {
  const result = asObjects(content).find(isResult);
  if (!result) return { role, parts: contentParts(content) };
  const wire = { isError: result.is_error === true || undefined };
  return toolResultMessage(asLabel(result.tool_use_id), contentParts(result.content), wire);
}

function isResult(block: JsonObject): boolean {
  return block.type === "tool_result";
}

export function fromAnthropicResponse(message: JsonObject): ModelResponse {
  const answer = answerMessage(contentParts(message.content), errorOf(message) ? "error" : message.stop_reason);
  return neutralResponse(message, Array.isArray(message.content) ? [answer] : [], parseUsage(asObject(message.usage)));
}

/** Anthropic's `input_tokens` leaves out what was read from the cache and what was written to it. */
function parseUsage(usage: JsonObject): Usage {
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
