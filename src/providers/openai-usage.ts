import { asNumber, asObject, definedFields, type JsonObject } from "../base/json.js";
import type { Usage } from "./provider.js";

/** What an OpenAI API calls its two counts. In each of them the input count already includes the cached tokens. */
export interface UsageNames {
  input: string;
  output: string;
}

export const CHAT_USAGE: UsageNames = { input: "prompt_tokens", output: "completion_tokens" };
export const RESPONSES_USAGE: UsageNames = { input: "input_tokens", output: "output_tokens" };

export function parseOpenaiUsage(value: unknown, names: UsageNames): Usage {
  const usage = asObject(value);
  const inputDetails = asObject(usage[`${names.input}_details`]);
  // DeepSeek, Mistral and Moonshot each have a spelling of their own.
  const cached =
    inputDetails.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.num_cached_tokens ?? usage.cached_tokens;
  return definedFields({
    inputTokens: asNumber(usage[names.input]),
    outputTokens: asNumber(usage[names.output]),
    cacheReadTokens: asNumber(cached),
    cacheWriteTokens: asNumber(inputDetails.cache_write_tokens),
    reasoningTokens: asNumber(asObject(usage[`${names.output}_details`]).reasoning_tokens),
  });
}

/** The details are there even when empty: Responses always sends them, so apps read into them unguarded. */
export function renderOpenaiUsage(usage: Usage, names: UsageNames): JsonObject | undefined {
  if (usage.inputTokens === undefined && usage.outputTokens === undefined) return undefined;
  const { inputTokens = 0, outputTokens = 0 } = usage;
  return {
    [names.input]: inputTokens,
    [`${names.input}_details`]: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
    [names.output]: outputTokens,
    [`${names.output}_details`]: { reasoning_tokens: usage.reasoningTokens },
    total_tokens: inputTokens + outputTokens,
  };
}
