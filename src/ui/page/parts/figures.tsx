import { compactCount, dollars, duration, fileSize, grouped } from "../../../base/quantities.js";
import type { SessionSummary } from "../../../inspect/summary.js";
import type { Spend, Totals } from "../../../inspect/totals.js";
import { Text } from "./text.js";

export const UNKNOWN = "–";

/** Labelled values in a row. Those that are null are left out. */
export function Figures({ of }: { of: Record<string, string | null> }) {
  const known = Object.entries(of).flatMap(([label, value]) => (value === null ? [] : { label, value }));
  const figures = known.map(({ label, value }) => (
    <div key={label}>
      <dt>{label}</dt>
      <Text as="dd">{value}</Text>
    </div>
  ));
  return <dl class="figures">{figures}</dl>;
}

export function SessionFigures({ session, withCalls }: { session: Omit<SessionSummary, "path">; withCalls?: boolean }) {
  const { stepCount, totals, durationMs } = session;
  const calls = withCalls && { "Model calls": grouped(totals.modelCalls), "Tool calls": grouped(totals.toolCalls) };
  const spending = { Tokens: tokens(totals), Cost: totalCost(totals), Duration: duration(durationMs) };
  const commands = withCalls && totals.commands > 0 ? grouped(totals.commands) : null;
  return <Figures of={{ Steps: grouped(stepCount), ...calls, Commands: commands, ...spending }} />;
}

/** As in `1,200 → 80`. With a call that gave no counts, they are lower bounds. */
export function tokens(usage: { inputTokens: number | null; outputTokens: number | null; callsWithoutUsage?: number }) {
  const { inputTokens, outputTokens, callsWithoutUsage } = usage;
  if (inputTokens === null && outputTokens === null) return null;
  const [input, output] = [inputTokens, outputTokens].map((count) => (count === null ? "?" : compactCount(count)));
  return `${callsWithoutUsage ? "≥ " : ""}${input} → ${output}`;
}

export function cost({ costUsd }: Pick<Spend, "costUsd">): string {
  return costUsd === null ? "unknown" : dollars(costUsd);
}

export function totalCost(totals: Totals): string {
  if (totals.costUsd !== null) return cost(totals);
  if (totals.knownCostUsd !== null) return `≥ ${dollars(totals.knownCostUsd)}`;
  return totals.callsWithoutPrice > 0 ? "unknown" : UNKNOWN;
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function base64Size(base64: string): string {
  return fileSize(Math.floor(base64.length * 0.75));
}
