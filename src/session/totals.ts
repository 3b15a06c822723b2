import { costOf, hasFinalUsage, isModelCall, roundUsd } from "./cost.js";
import type { Step } from "./step.js";
import { hasError } from "./step-content.js";

export interface Totals {
  modelCalls: number;
  toolCalls: number;
  /** The counts that providers gave. They are lower bounds when `callsWithoutUsage` is not 0. */
  inputTokens: number;
  outputTokens: number;
  /** Null unless every call has a price. */
  costUsd: number | null;
  /** The calls that have a price, together. Null when none has. */
  knownCostUsd: number | null;
  callsWithoutUsage: number;
  callsWithoutPrice: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  errors: number;
}

export async function totalsOf(steps: readonly Step[]): Promise<Totals> {
  const billed = steps.filter((step) => isModelCall(step) && !wasRefused(step));
  const prices = (await Promise.all(billed.map(costOf))).filter((cost) => cost !== null);
  const knownCostUsd = prices.length > 0 ? roundUsd(sum(prices)) : null;
  const tokens = (field: keyof Step["usage"]) => sum(billed.map(({ usage }) => usage[field] ?? 0));
  return {
    modelCalls: steps.filter(({ kind }) => kind === "model").length,
    toolCalls: steps.filter(({ kind }) => kind === "tool").length,
    inputTokens: tokens("inputTokens"),
    outputTokens: tokens("outputTokens"),
    costUsd: prices.length === billed.length ? knownCostUsd : null,
    knownCostUsd,
    callsWithoutUsage: billed.filter((step) => !hasFinalUsage(step)).length,
    callsWithoutPrice: billed.length - prices.length,
    cacheReadTokens: tokens("cacheReadTokens"),
    cacheWriteTokens: tokens("cacheWriteTokens"),
    errors: steps.filter(hasError).length,
  };
}

/** Providers do not bill a request that they turn down, so one retried 429 does not make a total unknown. */
function wasRefused({ usage, payload }: Step): boolean {
  return usage.inputTokens === undefined && (payload?.head()?.status ?? 0) >= 400;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
