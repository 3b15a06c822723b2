import { counted, dollars, grouped } from "../base/quantities.js";
import type { Spend, Totals } from "./totals.js";

/** A phrase for each total. A total with an unknown part is given as "at least". */
export function describeTotals(totals: Totals): string[] {
  const { modelCalls, toolCalls, inputTokens, outputTokens, cacheReadTokens, callsWithoutUsage, errors } = totals;
  const cached = cacheReadTokens > 0 ? ` (${grouped(cacheReadTokens)} cached)` : "";
  const tokens = `${grouped(inputTokens)} tokens in${cached}, ${grouped(outputTokens)} out`;
  return [
    modelCalls > 0 && counted(modelCalls, "model call"),
    toolCalls > 0 && counted(toolCalls, "tool call"),
    errors > 0 && counted(errors, "error"),
    inputTokens + outputTokens > 0 && `${callsWithoutUsage > 0 ? "at least " : ""}${tokens}`,
    callsWithoutUsage > 0 && `no final token count for ${counted(callsWithoutUsage, "call")}`,
    describeCost(totals),
  ].filter((piece) => piece !== false);
}

/** What a fork paid for, and what it took over. */
export function describeBranch({ spent, inherited }: Totals): string[] {
  return [`spent ${describeSpend(spent)}`, `inherited ${describeSpend(inherited)}`];
}

export function describeSpend({ inputTokens, outputTokens, costUsd, callsWithoutUsage }: Spend): string {
  const tokens = `${callsWithoutUsage > 0 ? "at least " : ""}${counted(inputTokens + outputTokens, "token")}`;
  return `${tokens} (${costUsd === null ? "cost unknown" : dollars(costUsd)})`;
}

function describeCost({ costUsd, knownCostUsd, callsWithoutPrice }: Totals): string | false {
  if (costUsd !== null) return dollars(costUsd);
  if (knownCostUsd === null) return callsWithoutPrice > 0 && "cost unknown";
  return `at least ${dollars(knownCostUsd)} (${counted(callsWithoutPrice, "call")} with no price)`;
}
