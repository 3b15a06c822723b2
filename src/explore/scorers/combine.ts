import { assertInput } from "../../base/assertions.js";
import { type Scorer, scoreWith } from "./scorer.js";

export interface CostPenalty {
  /** Taken off the score for each 1,000 live tokens. A rollout with a call that reported none then fails. */
  perThousandTokens?: number;
  /** Taken off for each US dollar. A rollout with no known price then fails, and never passes for free. */
  perUsd?: number;
}

/** Prefers the cheaper of two rollouts that are equally good. */
export function costAdjusted<Result>(
  scorer: Scorer<Result>,
  { perThousandTokens = 0, perUsd = 0 }: CostPenalty = {},
): Scorer<Result> {
  const rates = [perThousandTokens, perUsd];
  const areSound = rates.every((rate) => Number.isFinite(rate) && rate >= 0) && perThousandTokens + perUsd > 0;
  assertInput(areSound, "costAdjusted needs perThousandTokens or perUsd, as a number above 0.");
  return async (rollout) => {
    const { tokensSpent, uncountedCalls, costUsd } = rollout;
    assertInput(!uncountedCalls, "A call of this rollout reported no usage, so its cost is not known.");
    assertInput(!perUsd || costUsd !== null, "This rollout has no known price. Use perThousandTokens, not perUsd.");
    const { score, reason } = await scoreWith(scorer, rollout);
    return { score: score - (perThousandTokens * tokensSpent) / 1000 - perUsd * (costUsd ?? 0), reason };
  };
}

export interface Objective<Result = unknown> {
  score: Scorer<Result>;
  /** Default: 1. */
  weight?: number;
}

/** The weighted mean of named objectives. The node's `reason` lists what each gave. */
export function weighted<Result>(objectives: Record<string, Objective<Result>>): Scorer<Result> {
  const parts = Object.entries(objectives).map(([name, { score, weight = 1 }]) => ({ name, scorer: score, weight }));
  const areSound = parts.every(({ scorer, weight }) => typeof scorer === "function" && weight > 0 && weight < Infinity);
  assertInput(parts.length > 0 && areSound, "weighted takes { name: { score, weight } }, with weights above 0.");
  const weights = parts.reduce((total, { weight }) => total + weight, 0);
  return async (rollout) => {
    let total = 0;
    const reasons: string[] = [];
    for (const { name, scorer, weight } of parts) {
      const { score, reason } = await scoreWith(scorer, rollout);
      total += score * weight;
      reasons.push(`${name} ${Number(score.toFixed(3))}${reason ? ` (${reason})` : ""}`);
    }
    return { score: total / weights, reason: reasons.join(", ") };
  };
}
