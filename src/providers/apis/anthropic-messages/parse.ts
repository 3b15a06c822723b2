import { asLabel, asNumber, asObject, asObjects, definedFields, type JsonObject } from "../../../base/json.js";
import { type BlockReader, type Entry, splitAtResults } from "../../block-messages.js";
import { contentParts } from "../../content-blocks.js";
import { answerMessage } from "../../finish-reason.js";
import type { Message } from "../../messages.js";
import { errorOf, neutralResponse, requestParser, tierOf } from "../../parsing.js";
import { neutralRole, toolResultMessage } from "../../parts.js";
import type { ModelResponse, Usage } from "../../provider.js";

export const BLOCKS: BlockReader = { isResult, partsOf: (block) => contentParts([block]) };

export const parseRequest = requestParser((request) => ({ messages: readEntries(request).map(neutralMessage) }));

export function readEntries({ system, messages }: JsonObject): Entry[] {
  const entries = asObjects(messages).flatMap((message) =>
    splitAtResults({ role: neutralRole(message.role), content: message.content, message }, BLOCKS),
  );
  return contentParts(system).length > 0 ? [{ role: "system", content: system }, ...entries] : entries;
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
    cacheWriteHourTokens: asNumber(asObject(usage.cache_creation).ephemeral_1h_input_tokens) || undefined,
    webSearches: asNumber(asObject(usage.server_tool_use).web_search_requests) || undefined,
    serviceTier: usage.speed === "fast" ? "fast" : tierOf(usage.service_tier),
  });
}

/** The top-level counts leave out a compaction. An advisor is another model at another price, so it is not added. */
function total(usage: JsonObject, key: string): number | undefined {
  const iterations = asObjects(usage.iterations).filter(({ type }) => type !== "advisor_message");
  const counts = iterations.flatMap((iteration) => asNumber(iteration[key]) ?? []);
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : asNumber(usage[key]);
}
