import type { Step } from "../session/step.js";
import { readResponse } from "../session/step-content.js";
import { isModelCall } from "../session/step-kinds.js";

/** Where the GenAI conventions' name for a vendor is not the price list's. */
const PRICE_LIST_IDS = new Map([
  ["azure.ai.openai", "azure"],
  ["azure.ai.inference", "azure"],
  ["x_ai", "x-ai"],
]);

/** A stream that was cut may have given counts already, but not its last ones. */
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
  // A megabyte of prices, which a session with nothing to price need not load.
  const { calcPrice } = await import("@pydantic/genai-prices");
  const usage = {
    input_tokens: step.usage.inputTokens,
    output_tokens: step.usage.outputTokens,
    cache_read_tokens: step.usage.cacheReadTokens,
    cache_write_tokens: step.usage.cacheWriteTokens,
  };
  const providerId = step.vendor && (PRICE_LIST_IDS.get(step.vendor) ?? step.vendor);
  // The model that answered comes first: the requested one may be an alias, a router or a deployment's name.
  for (const model of step.responseModel ? [step.responseModel, step.name] : [step.name]) {
    try {
      const price = calcPrice(usage, model, { providerId, timestamp: new Date(step.startMs) });
      if (price) return roundUsd(price.total_price);
    } catch {
      // The library throws on counts that contradict each other, such as more cached tokens than input tokens.
      return null;
    }
  }
  return null;
}

/** Drops the noise of binary fractions. */
export function roundUsd(usd: number): number {
  return Number(usd.toFixed(12));
}
