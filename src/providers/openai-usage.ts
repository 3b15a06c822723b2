import { asNumber, asObject, definedFields, type JsonObject } from "../base/json.js";
import { tierOf } from "./parsing.js";
import type { Usage } from "./provider.js";

/** `input` and `output` are what the API calls its two counts. The input count already includes the cached tokens. */
export function parseOpenaiUsage(response: JsonObject, input: string, output: string): Usage {
  const usage = asObject(response.usage);
  const [inputDetails = {}, outputDetails = {}] = [input, output].map((key) => asObject(usage[`${key}_details`]));
  // DeepSeek, Mistral and Moonshot each have a spelling of their own.
  const cached =
    inputDetails.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.num_cached_tokens ?? usage.cached_tokens;
  const [inputTokens, shown, total] = [usage[input], usage[output], usage.total_tokens].map(asNumber);
  // xAI, and Gemini's compatible endpoint, count reasoning only in the total.
  const hidden = Math.max(0, (total ?? 0) - (inputTokens ?? Infinity) - (shown ?? Infinity));
  return definedFields({
    inputTokens,
    outputTokens: shown === undefined ? undefined : shown + hidden,
    cacheReadTokens: asNumber(cached),
    cacheWriteTokens: asNumber(inputDetails.cache_write_tokens),
    reasoningTokens: hidden || asNumber(outputDetails.reasoning_tokens),
    audioInputTokens: asNumber(inputDetails.audio_tokens) || undefined,
    audioOutputTokens: asNumber(outputDetails.audio_tokens) || undefined,
    serviceTier: inputTokens === undefined ? undefined : tierOf(response.service_tier),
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
