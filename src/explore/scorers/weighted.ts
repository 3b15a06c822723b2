import { RewindError } from "../../base/errors.js";
import { type Scorer, scoreWith } from "./scorer.js";

export interface Objective<Result = unknown> {
  score: Scorer<Result>;
  /** Default: 1. */
  weight?: number;
}

/** The weighted mean of named objectives. The node's `reason` lists what each gave. */
export function weighted<Result>(objectives: Record<string, Objective<Result>>): Scorer<Result> {
  const parts = Object.entries(objectives).map(([name, { score, weight = 1 }]) => ({ name, scorer: score, weight }));
  const areSound = parts.every(({ scorer, weight }) => typeof scorer === "function" && weight > 0 && weight < Infinity);
  if (parts.length === 0 || !areSound) {
    throw new RewindError("BAD_INPUT", "weighted takes { name: { score, weight } }, with weights above 0.");
  }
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
