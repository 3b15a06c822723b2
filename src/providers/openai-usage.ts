import { asNumber, asObject, definedFields, type JsonObject } from "../base/json.js";
import type { Usage } from "./provider.js";

/** `input` and `output` are what the API calls its two counts. The input count already includes the cached tokens. */
export function parseOpenaiUsage(value: unknown, input: string, output: string): Usage {
  const usage = asObject(value);
  const inputDetails = asObject(usage[`${input}_details`]);
  // DeepSeek, Mistral and Moonshot each have a spelling of their own.
  const cached =
    inputDetails.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.num_cached_tokens ?? usage.cached_tokens;
  return definedFields({
    inputTokens: asNumber(usage[input]),
    outputTokens: asNumber(usage[output]),
    cacheReadTokens: asNumber(cached),
    cacheWriteTokens: asNumber(inputDetails.cache_write_tokens),
    reasoningTokens: asNumber(asObject(usage[`${output}_details`]).reasoning_tokens),
  });
}

/** The details are there even when empty: Responses always sends them, so apps read into them unguarded. */
export function renderOpenaiUsage(usage: Usage, input: string, output: string): JsonObject | undefined {
  if (usage.inputTokens === undefined && usage.outputTokens === undefined) return undefined;
  const { inputTokens = 0, outputTokens = 0 } = usage;
  return {
    [input]: inputTokens,
    [`${input}_details`]: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
    [output]: outputTokens,
    [`${output}_details`]: { reasoning_tokens: usage.reasoningTokens },
    total_tokens: inputTokens + outputTokens,
  };
}
