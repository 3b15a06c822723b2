import { compactCount, dollars, duration, fileSize, grouped } from "../../../base/quantities.js";
import type { SessionOutline } from "../../../inspect/summary.js";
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

/** The totals are left out until they are known. */
export function SessionFigures({
  session,
  withCalls,
}: {
  session: SessionOutline & { totals?: Totals };
  withCalls?: boolean;
}) {
  const { stepCount, totals, durationMs } = session;
  const calls = withCalls &&
    totals && {
      "Model calls": grouped(totals.modelCalls),
      "Tool calls": grouped(totals.toolCalls),
      Commands: totals.commands > 0 ? grouped(totals.commands) : null,
    };
  const spending = totals && { Tokens: tokens(totals), Cost: totalCost(totals) };
  const all = Object.entries({ Steps: grouped(stepCount), ...calls, ...spending, Duration: duration(durationMs) });
  return <Figures of={Object.fromEntries(all.map(([label, text]) => [label, bounded(session, text, "at least")]))} />;
}

/** A figure of a session that may lack calls is a lower bound. */
export function bounded({ state }: SessionOutline, figure: string | null, sign = "≥"): string | null {
  const mayLack = state === "damaged" || state === "killed" || state === "unfinished";
  return mayLack && figure && /\d/.test(figure) ? `${sign} ${figure.replace("≥ ", "")}` : figure;
}

/** As in `1,200 → 80`. With a call that gave no counts, they are lower bounds. */
export function tokens(usage: {
  inputTokens?: number | null;
  outputTokens?: number | null;
  callsWithoutUsage?: number;
}) {
  const { inputTokens = null, outputTokens = null, callsWithoutUsage } = usage;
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
