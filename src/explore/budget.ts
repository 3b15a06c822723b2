import { roundUsd } from "../inspect/cost.js";
import { totalsOf } from "../inspect/totals.js";
import type { Step } from "../session/step.js";
import { checkBudget } from "./check-input.js";

export interface BudgetLimits {
  maxRollouts?: number;
  /** Input and output tokens of live calls. */
  maxTokens?: number;
  maxUsd?: number;
  /** Rollouts at a time. Default: 1. */
  concurrency?: number;
}

/** The cost of one rollout, or of several. */
export interface Cost {
  tokensSpent: number;
  /** Null when a call has no known price. */
  costUsd: number | null;
  /** When it is not 0, `tokensSpent` is a lower bound. */
  callsWithoutUsage?: number;
}

/** The last two: a limit was set that cannot be kept, because a call's price or token count is not known. */
export type BudgetStop = "max-rollouts" | "max-tokens" | "max-usd" | "unknown-price" | "unknown-usage";

/** Runs one rollout, and passes its cost to `Budget.count`. A failed rollout counts too. */
type Job = () => Promise<void>;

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
 * Decides when a rollout may start. The limit on their number is never exceeded. Tokens and dollars are known only
 * afterwards, so each running rollout reserves as much as the most expensive so far, and they run one at a time until
 * one has cost something. Only a rollout that costs more than any before it can therefore exceed those two limits.
 */
export class Budget {
  readonly limits: BudgetLimits & { maxRollouts: number; concurrency: number };
  /** The total of the rollouts that have ended. */
  spent: Cost = FREE;
  rollouts = 0;
  /** `spent` without the rollouts that were cut off, whose real cost is not known. */
  private measured: Cost = FREE;
  private cutOff = 0;
  private readonly running = new Set<Promise<unknown>>();
  private readonly highest = { tokens: 0, usd: 0 };

  /** Throws BAD_INPUT for a limit that is unknown, or is not a positive number. */
  constructor(limits: BudgetLimits, defaultRollouts: number) {
    checkBudget(limits);
    const { maxRollouts = defaultRollouts, concurrency = 1, maxTokens, maxUsd } = limits;
    this.limits = { maxRollouts, concurrency, maxTokens, maxUsd };
  }

  /** Why no more rollouts can start, once that is so. */
  get stop(): BudgetStop | undefined {
    return this.limitHitBy(1);
  }

  /**
   * Starts the jobs that `next` gives, whenever there is room, until the budget is used up, something throws, or `next`
   * gives none while none is running. It always waits for the running ones, and then throws the first error.
   */
  async run(next: () => Promise<Job | undefined>): Promise<void> {
    const errors: unknown[] = [];
    const fail = (error: unknown) => void errors.push(error);
    while (errors.length === 0 && !this.stop) {
      // Taken first, since a rollout that ends while `next` is choosing is a reason to ask it again.
      const inProgress = [...this.running];
      const job = this.hasRoom() ? await next().catch(fail) : undefined;
      if (job && errors.length === 0 && this.hasRoom()) {
        const started: Promise<unknown> = job()
          .catch(fail)
          .finally(() => this.running.delete(started));
        this.running.add(started);
      } else if (inProgress.length > 0) await Promise.race(inProgress);
      else break;
    }
    await Promise.all(this.running);
    if (errors.length > 0) throw errors[0];
  }

  /** A rollout that was cut off cost more than it could report, so it is charged as much as the most expensive. */
  count(cost: Cost, { isCutOff = false } = {}): void {
    this.rollouts++;
    if (isCutOff) this.cutOff++;
    else this.measured = addCosts(this.measured, cost);
    this.spent = addCosts(this.spent, cost);
    this.highest.tokens = Math.max(this.highest.tokens, cost.tokensSpent);
    this.highest.usd = Math.max(this.highest.usd, cost.costUsd ?? 0);
  }

  private hasRoom(): boolean {
    const { concurrency, maxTokens, maxUsd } = this.limits;
    const isCostUnknown = (maxTokens ?? maxUsd) !== undefined && this.measured.tokensSpent === 0;
    return this.running.size < (isCostUnknown ? 1 : concurrency) && !this.limitHitBy(this.running.size + 1);
  }

  /** The limit that `more` further rollouts would exceed, if any. */
  private limitHitBy(more: number): BudgetStop | undefined {
    const { maxRollouts, maxTokens, maxUsd } = this.limits;
    const { tokensSpent, costUsd, callsWithoutUsage } = this.measured;
    const unmeasured = more + this.cutOff;
    if ((maxTokens ?? maxUsd) !== undefined && callsWithoutUsage) return "unknown-usage";
    if (maxUsd !== undefined && costUsd === null) return "unknown-price";
    if (this.rollouts + more > maxRollouts) return "max-rollouts";
    if (maxTokens !== undefined && tokensSpent + unmeasured * this.highest.tokens > maxTokens) return "max-tokens";
    if (maxUsd !== undefined && roundUsd((costUsd ?? 0) + unmeasured * this.highest.usd) > maxUsd) return "max-usd";
    return undefined;
  }
}
