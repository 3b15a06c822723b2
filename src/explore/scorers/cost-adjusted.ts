import { RewindError } from "../../base/errors.js";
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
  if (!rates.every((rate) => Number.isFinite(rate) && rate >= 0) || perThousandTokens + perUsd === 0) {
    throw new RewindError("BAD_INPUT", "costAdjusted needs perThousandTokens or perUsd, as a number above 0.");
  }
  return async (rollout) => {
    const { tokensSpent, uncountedCalls, costUsd } = rollout;
    if (uncountedCalls > 0) {
      throw new RewindError("BAD_INPUT", "A call of this rollout reported no usage, so its cost is not known.");
    }
    if (perUsd > 0 && costUsd === null) {
      throw new RewindError("BAD_INPUT", "This rollout has no known price. Adjust by perThousandTokens, not perUsd.");
    }
    const { score, reason } = await scoreWith(scorer, rollout);
    return { score: score - (perThousandTokens * tokensSpent) / 1000 - perUsd * (costUsd ?? 0), reason };
  };
}
