import type { Message } from "../../providers/messages.js";
import { assertInput } from "../assertions.js";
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

export async function scoreWith<Result>(scorer: Scorer<Result>, rollout: Rollout<Result>) {
  const given = await scorer(rollout);
  const { score, reason } = typeof given === "object" && given !== null ? given : { score: given, reason: undefined };
  const isValid = typeof score === "boolean" || Number.isFinite(score);
  assertInput(isValid, `A score is a number, a boolean or { score }, and this one is ${String(score)}.`);
  return { score: Number(score), reason: reason === undefined ? undefined : String(reason) };
}

/** A rollout that misses the goal gets 0. One that meets it gets its `score`, or 1. Undefined if neither is given. */
export function scorerFor(goal: Goal | null | undefined, score: Scorer | undefined): Scorer | undefined {
  if (!goal) return typeof score === "function" ? score : undefined;
  const test = goalTest(goal);
  return async (rollout) => (await test(rollout)) && (score ? score(rollout) : 1);
}
