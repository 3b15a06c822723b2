import { RewindError } from "../../base/errors.js";
import type { Message } from "../../providers/messages.js";
import { type Goal, goalTest } from "../goals.js";
import type { Trace } from "../trace.js";

export interface JudgeQuestion {
  model: string;
  system: string;
  user: string;
  /** An OpenAI or Anthropic SDK client. Default: the search's. */
  client?: object;
}

/** What a scorer judges: the trace from the search's step on, and what it took. */
export interface Rollout<Result = unknown> extends Trace {
  result: Result;
  sessionId: string;
  /** The ids of the actions that were stacked. */
  actions: string[];
  /** The prompt of the last model call. */
  messages: Message[];
  tokensSpent: number;
  /** Live calls that reported no usage, so that `tokensSpent` lacks them. */
  uncountedCalls: number;
  costUsd: number | null;
  /** Asks a model, and gives its text. The call is saved as a session, and counts against the budget. */
  ask(question: JudgeQuestion): Promise<string>;
}

/** Higher is better, and 0 to 1 is best. */
export type Score = boolean | number | { score: number; reason?: string };
export type Scorer<Result = unknown> = (rollout: Rollout<Result>) => Score | Promise<Score>;

export async function scoreWith<Result>(
  scorer: Scorer<Result>,
  rollout: Rollout<Result>,
): Promise<{ score: number; reason?: string }> {
  const given = await scorer(rollout);
  const { score, reason } = typeof given === "object" && given !== null ? given : { score: given, reason: undefined };
  if (typeof score === "boolean" || Number.isFinite(score)) {
    return { score: Number(score), reason: reason === undefined ? undefined : String(reason) };
  }
  throw new RewindError("BAD_INPUT", `A score is a number, a boolean or { score }, and this one is ${String(score)}.`);
}

/** 1 when the goal holds and 0 when not. With `then`, that scores the rollouts which meet the goal. */
export function goalScorer(goal: Goal, then: Scorer = () => 1): Scorer {
  const test = goalTest(goal);
  return async (rollout) => ((await test(rollout)) ? then(rollout) : 0);
}
