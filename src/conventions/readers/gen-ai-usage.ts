import type { Attributes } from "../../../exporters/span.js";
import { definedFields } from "../../base/json.js";
import type { Usage } from "../../providers/provider.js";
import { firstNumber } from "../attribute-values.js";

/** Every spelling that the conventions and their users have had. */
export function genAiUsage(attributes: Attributes): Usage {
  const count = (...names: string[]) => firstNumber(attributes, ...names.map((name) => `gen_ai.usage.${name}`));
  return definedFields({
    inputTokens: count("input_tokens", "prompt_tokens"),
    outputTokens: count("output_tokens", "completion_tokens"),
    cacheReadTokens: count("cache_read.input_tokens", "cache_read_input_tokens", "details.cache_read_tokens"),
    cacheWriteTokens: count(
      "cache_creation.input_tokens",
      "cache_write.input_tokens",
      "cache_creation_input_tokens",
      "cache_write_input_tokens",
      "details.cache_write_tokens",
    ),
    reasoningTokens: count("reasoning.output_tokens", "reasoning_tokens", "details.reasoning_tokens"),
  });
}

/** Anthropic's input count leaves the cache out. Where that was copied, it is known, or shows as a count too small. */
export function includingCache(usage: Usage, knownToExclude = false): Usage {
  const { inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage;
  const cached = cacheReadTokens + cacheWriteTokens;
  if (inputTokens === undefined || !(knownToExclude || cached > inputTokens)) return usage;
  return { ...usage, inputTokens: inputTokens + cached };
}
