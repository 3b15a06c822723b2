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

/** US dollars at the list price of the step's own date, from a bundled price list. Unknown is null, never 0. */
export async function costOf(step: Step): Promise<number | null> {
  if (!isModelCall(step) || !hasFinalUsage(step)) return null;
  // Loaded on use, since the price list is a megabyte.
  const { calcPrice } = await import("@pydantic/genai-prices");
  const usage = {
    input_tokens: step.usage.inputTokens,
    output_tokens: step.usage.outputTokens,
    cache_read_tokens: step.usage.cacheReadTokens,
    cache_write_tokens: step.usage.cacheWriteTokens,
  };
  const providerId = step.vendor && priceListId(step.vendor);
  const priceOf = (model: string) => calcPrice(usage, model, { providerId, timestamp: new Date(step.startMs) });
  try {
    // The model that answered comes first: the requested one may be an alias, a router or a deployment's name.
    const price = (step.responseModel && priceOf(step.responseModel)) || priceOf(step.name);
    return price ? roundUsd(price.total_price) : null;
  } catch {
    // The library throws on counts that contradict each other, such as more cached tokens than input tokens.
    return null;
  }
}

/** Rounds away floating-point error. */
export function roundUsd(usd: number): number {
  return Number(usd.toFixed(12));
}
