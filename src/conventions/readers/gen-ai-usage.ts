import type { Attributes } from "../../../exporters/span.js";
import { definedFields } from "../../base/json.js";
import { tierOf } from "../../providers/parsing.js";
import type { Usage } from "../../providers/provider.js";
import { firstNumber } from "../attribute-values.js";

/** Every spelling that the conventions and their users have had. */
export function genAiUsage(attributes: Attributes): Usage {
  const count = (...names: string[]) => firstNumber(attributes, ...names.map((name) => `gen_ai.usage.${name}`));
  const cache = (name: string) => [`${name}.input_tokens`, `${name}_input_tokens`, `details.${name}_tokens`];
  return definedFields({
    inputTokens: count("input_tokens", "prompt_tokens"),
    outputTokens: count("output_tokens", "completion_tokens"),
    cacheReadTokens: count(...cache("cache_read")),
    cacheWriteTokens: count(...cache("cache_creation"), ...cache("cache_write")),
    reasoningTokens: count("reasoning.output_tokens", "reasoning_tokens", "details.reasoning_tokens"),
    serviceTier: tierOf(
      attributes["openai.response.service_tier"] ?? attributes["gen_ai.openai.response.service_tier"],
    ),
  });
}

/** Some spans copy Anthropic's input count, which leaves cached tokens out. A count below the cached one shows that. */
export function includingCache(usage: Usage, knownToExclude = false): Usage {
  const { inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage;
  const cached = cacheReadTokens + cacheWriteTokens;
  if (inputTokens === undefined || !(knownToExclude || cached > inputTokens)) return usage;
  return { ...usage, inputTokens: inputTokens + cached };
}
