import { RewindError } from "../base/errors.js";
import { roundUsd } from "../inspect/cost.js";
import { totalsOf } from "../inspect/totals.js";
import type { Step } from "../session/step.js";

export interface BudgetLimits {
  maxRollouts?: number;
  /** Input and output tokens of live calls. */
  maxTokens?: number;
  maxUsd?: number;
  /** Rollouts at a time. Default: 1. */
  concurrency?: number;
}

/** What a rollout, or several, came to. */
export interface Cost {
  tokensSpent: number;
  /** Null when a call has no known price. */
  costUsd: number | null;
  /** When it is not 0, `tokensSpent` is a lower bound. */
  callsWithoutUsage?: number;
}

/** The last two: a limit was set that cannot be kept, because a call's price or token count is not known. */
export type BudgetStop = "max-rollouts" | "max-tokens" | "max-usd" | "unknown-price" | "unknown-usage";

/** Leave to run one rollout. Call one of the two, once. */
export interface Slot {
  /** A failed rollout counts too, with what it cost. */
  settle(cost?: Cost): void;
  /** Nothing was run. */
  cancel(): void;
}

const LIMITS = ["maxRollouts", "maxTokens", "maxUsd", "concurrency"];

/** A misspelled limit would otherwise be no limit. `others` are those that the caller keeps itself. */
export function refuseUnknownLimits(limits: BudgetLimits = {}, others: string[] = []): void {
  const known = [...LIMITS, ...others];
  const unknown = Object.keys(limits).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new RewindError("BAD_INPUT", `A budget has no "${unknown}". It takes: ${known.join(", ")}.`);
}

export const FREE: Cost = { tokensSpent: 0, costUsd: 0, callsWithoutUsage: 0 };

export function addCosts(a: Cost, b: Cost): Cost {
  return {
    tokensSpent: a.tokensSpent + b.tokensSpent,
    costUsd: a.costUsd === null || b.costUsd === null ? null : roundUsd(a.costUsd + b.costUsd),
    callsWithoutUsage: (a.callsWithoutUsage ?? 0) + (b.callsWithoutUsage ?? 0),
  };
}

/** What a session's live calls cost. A connection that failed before any answer is not billed. */
export async function costOfSteps(steps: readonly Step[]): Promise<Cost> {
  const { spent } = await totalsOf(steps.filter((step) => step.outcome !== "error" || step.payload?.head()));
  const { inputTokens, outputTokens, costUsd, callsWithoutUsage } = spent;
  return { tokensSpent: inputTokens + outputTokens, costUsd, callsWithoutUsage };
}

/**
 * Admits rollouts. Their number is never exceeded. Tokens and dollars are known only afterwards, so each running
 * rollout holds as much as the dearest so far, and they run one at a time until one has cost something. Those two
 * limits can thus be passed only by rollouts that cost more than any before them.
 */
export class Budget {
  readonly limits: BudgetLimits & { maxRollouts: number; concurrency: number };
  /** Of the rollouts that have ended. */
  spent: Cost = FREE;
  rollouts = 0;
  /** `spent` without the rollouts that were cut off, which the limits count by their number. */
  private measured: Cost = FREE;
  private cutOff = 0;
  private running = 0;
  private readonly dearest = { tokens: 0, usd: 0 };
  private readonly waiting: (() => void)[] = [];

  /** Throws BAD_INPUT for a limit that is not a positive number. */
  constructor(limits: BudgetLimits, defaultRollouts: number) {
    const { maxRollouts = defaultRollouts, concurrency = 1, maxTokens, maxUsd } = limits;
    for (const [name, value] of Object.entries({ maxRollouts, concurrency, maxTokens })) {
      if (value === undefined || (Number.isInteger(value) && value > 0)) continue;
      throw new RewindError("BAD_INPUT", `${name} must be a whole number, from 1.`);
    }
    if (maxUsd !== undefined && !(Number.isFinite(maxUsd) && maxUsd > 0)) {
      throw new RewindError("BAD_INPUT", "maxUsd must be a number above 0.");
    }
    this.limits = { maxRollouts, concurrency, maxTokens, maxUsd };
  }

  /** Why no more rollouts can start, once that is so. */
  get stop(): BudgetStop | undefined {
    return this.obstacleTo(1);
  }

  /** Waits for room. Gives nothing when the budget is used up, and `stop` then says why. */
  async take(): Promise<Slot | undefined> {
    while (!this.stop && !this.hasRoom()) await new Promise<void>((resolve) => this.waiting.push(resolve));
    if (this.stop) return undefined;
    this.running++;
    const release = () => {
      this.running--;
      for (const wake of this.waiting.splice(0)) wake();
    };
    return {
      cancel: release,
      settle: (cost = FREE) => {
        this.count(cost);
        release();
      },
    };
  }

  /**
   * Counts a rollout that needs no slot, such as one from before a resume. One that was cut off cost more than it
   * could report, so it is charged as much as the dearest.
   */
  count(cost: Cost, { isCutOff = false } = {}): void {
    this.rollouts++;
    if (isCutOff) this.cutOff++;
    else this.measured = addCosts(this.measured, cost);
    this.spent = addCosts(this.spent, cost);
    this.dearest.tokens = Math.max(this.dearest.tokens, cost.tokensSpent);
    this.dearest.usd = Math.max(this.dearest.usd, cost.costUsd ?? 0);
  }

  private hasRoom(): boolean {
    const { concurrency, maxTokens, maxUsd } = this.limits;
    const isBlind = (maxTokens ?? maxUsd) !== undefined && this.measured.tokensSpent === 0;
    return this.running < (isBlind ? 1 : concurrency) && !this.obstacleTo(this.running + 1);
  }

  private obstacleTo(more: number): BudgetStop | undefined {
    const { maxRollouts, maxTokens, maxUsd } = this.limits;
    const { tokensSpent, costUsd, callsWithoutUsage } = this.measured;
    const unmeasured = more + this.cutOff;
    if ((maxTokens ?? maxUsd) !== undefined && callsWithoutUsage) return "unknown-usage";
    if (maxUsd !== undefined && costUsd === null) return "unknown-price";
    if (this.rollouts + more > maxRollouts) return "max-rollouts";
    if (maxTokens !== undefined && tokensSpent + unmeasured * this.dearest.tokens > maxTokens) return "max-tokens";
    if (maxUsd !== undefined && roundUsd((costUsd ?? 0) + unmeasured * this.dearest.usd) > maxUsd) return "max-usd";
    return undefined;
  }
}
