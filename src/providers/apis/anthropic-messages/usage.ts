import { asNumber, asObject, asObjects, definedFields, type JsonObject } from "../../../base/json.js";
import type { Usage } from "../../provider.js";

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
