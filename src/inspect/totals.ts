import type { Step } from "../session/step.js";
import { hasError } from "../session/step-content.js";
import { isModelCall } from "../session/step-kinds.js";
import { costOf, hasFinalUsage, roundUsd } from "./cost.js";

/** What some of a session's calls came to. */
export interface Spend {
  inputTokens: number;
  outputTokens: number;
  /** Null unless every call has a price. With no call at all it is 0. */
  costUsd: number | null;
  /** When it is not 0, the counts are lower bounds. */
  callsWithoutUsage: number;
}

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
  /** The calls that this session sent to a provider. */
  spent: Spend;
  /** The calls that a fork took over from its parent, and did not pay for again. */
  inherited: Spend;
}

export async function totalsOf(steps: readonly Step[]): Promise<Totals> {
  const billed = steps.filter((step) => isModelCall(step) && !wasRefused(step) && !wasMadeUp(step));
  const costs = await Promise.all(billed.map(costOf));
  const prices = costs.filter((cost) => cost !== null);
  const calls = billed.map((step, index) => ({ step, cost: costs[index] ?? null }));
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
    spent: spendOf(calls.filter(({ step }) => step.provenance === "live" || step.provenance === "edited")),
    inherited: spendOf(calls.filter(({ step }) => step.provenance === "recorded")),
  };
}

function spendOf(calls: { step: Step; cost: number | null }[]): Spend {
  const prices = calls.flatMap(({ cost }) => cost ?? []);
  return {
    inputTokens: sum(calls.map(({ step }) => step.usage.inputTokens ?? 0)),
    outputTokens: sum(calls.map(({ step }) => step.usage.outputTokens ?? 0)),
    costUsd: prices.length === calls.length ? roundUsd(sum(prices)) : null,
    callsWithoutUsage: calls.filter(({ step }) => !hasFinalUsage(step)).length,
  };
}

/** Providers do not bill a request that they turn down, so one retried 429 does not make a total unknown. */
function wasRefused({ usage, payload }: Step): boolean {
  return usage.inputTokens === undefined && (payload?.head()?.status ?? 0) >= 400;
}

/** A stub, or an answer that the user wrote, came from no provider: it is free, not of unknown price. */
export function wasMadeUp({ provenance, usage, outcome }: Step): boolean {
  return (
    provenance === "stub" ||
    (provenance === "edited" && outcome === "complete" && usage.inputTokens === 0 && !usage.outputTokens)
  );
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
