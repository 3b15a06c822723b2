import { type Command, InvalidArgumentError } from "commander";
import type { BudgetLimits, BudgetStop } from "../explore/budget.js";
import { ExitCode } from "./failure.js";
import { INTERRUPTED_CODE } from "./interruption.js";

export interface BudgetOptions {
  maxRollouts?: number;
  maxTokensSpent?: number;
  maxUsd?: number;
  concurrency?: number;
}

/** Each completes "Stopped: ". */
export const BUDGET_STOPS: Record<BudgetStop, string> = {
  "max-rollouts": "--max-rollouts is used up",
  "max-tokens": "another rollout could pass --max-tokens-spent",
  "max-usd": "another rollout could pass --max-usd",
  "unknown-price": "a call has no known price, so --max-usd cannot be kept. Use --max-tokens-spent or --max-rollouts",
  "unknown-usage": "a call gave no token counts, so no limit on tokens or dollars can be kept. Use --max-rollouts",
};

export function addBudgetOptions(command: Command, defaultRollouts: number): Command {
  return command
    .option("--max-rollouts <n>", `the most forks to run, failed ones too (default: ${defaultRollouts})`, countFromOne)
    .option("--max-tokens-spent <n>", "start no rollout that could take the live tokens past this", countFromOne)
    .option("--max-usd <x>", "the same in US dollars, at list prices", amount)
    .option("--concurrency <n>", "rollouts at a time (default: 1)", countFromOne);
}

export function budgetOf({ maxRollouts, maxTokensSpent, maxUsd, concurrency }: BudgetOptions): BudgetLimits {
  return { maxRollouts, maxTokens: maxTokensSpent, maxUsd, concurrency };
}

/** For a search or a blame. A limit that could not be kept is bad input, whatever was found before that. */
export function exitCodeAfter(stoppedReason: string | null, hasFound: boolean): number {
  if (stoppedReason === "interrupted") return INTERRUPTED_CODE;
  if (stoppedReason === "unknown-price" || stoppedReason === "unknown-usage") return ExitCode.badInput;
  return hasFound ? ExitCode.fine : ExitCode.checkFailed;
}

export function countFromOne(value: string): number {
  if (!/^0*[1-9]\d*$/.test(value)) throw new InvalidArgumentError("It must be a whole number, from 1.");
  return Number(value);
}

function amount(value: string): number {
  if (!/^\d*\.?\d+$/.test(value) || Number(value) === 0) throw new InvalidArgumentError("It must be a number above 0.");
  return Number(value);
}
