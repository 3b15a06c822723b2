/** Reads token counts. Their names have too many spellings to list, so a count is known by the words in its name. */
import type { Attributes } from "../../exporters/span.js";
import { asNumber, isObject, type JsonObject } from "../base/json.js";
import type { Usage } from "../providers/provider.js";
import { structured } from "./attribute-values.js";

type Count = Exclude<keyof Usage, "serviceTier">;

/** For a name in lower-case words, without those that say nothing. */
const COUNTS: [Count, RegExp][] = [
  ["inputTokens", /^(input|prompt)$/],
  ["outputTokens", /^(output|completion)$/],
  ["cacheReadTokens", /^((input|prompt) )?(details )?(cached|cache read|cache hit)( input| prompt| content)?$/],
  ["cacheWriteTokens", /^((input|prompt) )?(details )?cache (write|creation)( input)?$/],
  ["reasoningTokens", /^((output|completion) )?(details )?(reasoning|thoughts|thinking)( output)?$/],
];

/** The counts in an object of any depth, such as `{ input_token_details: { cache_read: 64 } }`. */
export function usageIn(counts: unknown): Usage {
  const usage: Usage = {};
  for (const [name, count] of isObject(counts) ? namedCounts(counts) : []) {
    const words = name.split(/[._]|(?=[A-Z])/).filter((word) => !/^(tokens?|count)$/i.test(word));
    const [field] = COUNTS.find(([, pattern]) => pattern.test(words.join(" ").toLowerCase())) ?? [];
    if (field) usage[field] ??= count;
  }
  return usage;
}

/** The counts in the attributes that begin with one of `prefixes`. */
export function usageUnder(attributes: Attributes, ...prefixes: string[]): Usage {
  const entries = Object.keys(attributes).flatMap((key) => {
    const prefix = prefixes.find((one) => key.startsWith(one));
    return prefix === undefined ? [] : [[key.slice(prefix.length), attributes[key]]];
  });
  return usageIn(Object.fromEntries(entries));
}

/** Sorted, so that the order of a span's attributes does not choose between two spellings. */
function namedCounts(counts: JsonObject, prefix = ""): [name: string, count: number][] {
  return Object.keys(counts)
    .sort()
    .flatMap((key): [string, number][] => {
      const value = structured(counts[key]);
      if (isObject(value)) return namedCounts(value, `${prefix}${key}.`);
      const count = asNumber(value);
      return count === undefined ? [] : [[prefix + key, count]];
    });
}

/** Some spans copy Anthropic's input count, which leaves cached tokens out. A count below the cached one shows that. */
export function includingCache(usage: Usage, knownToExclude = false): Usage {
  const { inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage;
  const cached = cacheReadTokens + cacheWriteTokens;
  if (inputTokens === undefined || !(knownToExclude || cached > inputTokens)) return usage;
  return { ...usage, inputTokens: inputTokens + cached };
}
