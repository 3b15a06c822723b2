import { definedFields } from "../base/json.js";
import type { Usage } from "../providers/provider.js";
import { vendorNamed } from "../providers/registry.js";
import { priceListId } from "../providers/vendor-hosts.js";
import type { Step } from "../session/step.js";
import { readResponse } from "../session/step-content.js";
import { isModelCall } from "../session/step-kinds.js";

/** A stream that was cut short may have reported token counts, but not its final ones. */
export function hasFinalUsage(step: Step): boolean {
  const { inputTokens, outputTokens } = step.usage;
  if (inputTokens === undefined) return false;
  if (step.kind === "embedding") return true;
  if (outputTokens === undefined) return false;
  if (step.outcome === "complete" && step.failure === undefined) return true;
  return readResponse(step)?.messages.some(({ finish_reason }) => finish_reason && finish_reason !== "error") ?? false;
}

const prices = new WeakMap<Step, number | null>();

/** US dollars at the list price of the step's own date, from a bundled price list. Unknown is null, never 0. */
export async function costOf(step: Step): Promise<number | null> {
  if (!isModelCall(step) || !hasFinalUsage(step)) return null;
  if (!prices.has(step)) prices.set(step, await priceOf(step, step.usage, step.startMs));
  return prices.get(step) ?? null;
}

/** What `usage` would cost on the step's model, at that time. */
export async function priceOf(step: Step, usage: Usage, timeMs: number): Promise<number | null> {
  if (vendorNamed(step.vendor)?.isFree?.(step.name, step.payload?.http?.url ?? "")) return 0;
  // Loaded on use, since the price list is a megabyte.
  const { calcPrice } = await import("@pydantic/genai-prices");
  const counts = {
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cache_read_tokens: usage.cacheReadTokens,
    cache_write_tokens: usage.cacheWriteTokens,
    cache_write_1h_tokens: usage.cacheWriteHourTokens,
    input_audio_tokens: usage.audioInputTokens,
    cache_audio_read_tokens: usage.audioCacheReadTokens ?? (usage.audioInputTokens && 0),
    output_audio_tokens: usage.audioOutputTokens,
    output_image_tokens: usage.imageOutputTokens,
    web_searches: usage.webSearches,
  };
  const { serviceTier: tier } = usage;
  const [key, value] = [tier === "batch" ? "processing" : "service_tier", tier ?? "default"];
  const options = { providerId: step.vendor && priceListId(step.vendor), priceContext: { [key]: value } };
  const priced = (model: string | undefined, time: number) =>
    model ? calcPrice(definedFields(counts), model, { ...options, timestamp: new Date(time) }) : null;
  // The model that answered comes first: the requested one may be an alias, a router or a deployment's name.
  const pricedAt = (time: number) => priced(step.responseModel, time) ?? priced(step.name, time);
  try {
    const price = pricedAt(timeMs);
    // An audio model's sound costs many times what its text does, and the list lacks some of those prices.
    const hasAudio = (usage.audioInputTokens ?? usage.audioOutputTokens) !== undefined;
    if (hasAudio && /audio|realtime/.test(price?.model.id ?? "") && !price?.model_price.output_audio_mtok) return null;
    if (!price || !tier) return price && roundUsd(price.total_price);
    const variant = price.model.price_variants?.find(({ when }) => when[key] === tier);
    // The list has a tier's prices only from the day that it was added, and the standard ones before that.
    const since = variant?.constraint?.type === "start_date" ? Date.parse(variant.constraint.start_date) : 0;
    const inTier = variant && pricedAt(Math.max(timeMs, since));
    return inTier ? roundUsd(inTier.total_price) : null;
  } catch {
    // The library throws on counts that contradict each other, such as more cached tokens than input tokens.
    return null;
  }
}

/** Rounds away floating-point error. */
export function roundUsd(usd: number): number {
  return Number(usd.toFixed(12));
}
