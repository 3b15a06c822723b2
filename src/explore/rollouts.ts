/** What the rollouts of a search, a blame and an experiment have in common: their host, their score and their cost. */
import type { Redactor } from "../../exporters/redaction/redactor.js";
import { messageOf } from "../base/errors.js";
import { describeEnding } from "../inspect/summary.js";
import type { Runner } from "../runners/runner.js";
import { readSession, refuseAltered, type Session } from "../session/session.js";
import { addCosts, costOfSteps } from "./budget.js";
import type { LiveOptions } from "./edits.js";
import type { Forked } from "./fork/fork.js";
import type { GoalForkRequest } from "./goal-fork.js";
import { describeFailure, failedCommand, UnknownGoalError } from "./goals.js";
import { type JudgeHost, judgeSessionId, rolloutOf, type Scorer, scoreWith } from "./scorers/scorer.js";
import type { Trace } from "./trace.js";

/** What a face lends to the rollouts. */
export interface RolloutHost {
  request: Omit<GoalForkRequest, "settings" | "id"> & Pick<Session, "apis"> & JudgeHost;
  runner: Runner;
}

export interface RolloutContext {
  parent: Session;
  step: number;
  score: Scorer;
  live: LiveOptions;
  host: RolloutHost;
  redactor: Redactor;
  /** The notices that have been given. */
  told: Set<string>;
  signal?: AbortSignal;
}

export function tellAdjustments({ host, told }: Pick<RolloutContext, "host" | "told">, { adjustments }: Forked): void {
  for (const { path, change } of adjustments) {
    const message = `Changed in the request, ${path}: ${change}.`;
    if (!told.has(message)) host.request.notify?.(message);
    told.add(message);
  }
}

export interface Judgement {
  status: "scored" | "failed" | "unknown";
  score?: number;
  reason?: string | null;
  error?: string;
}

/** Scores a fork. The sessions of the judge's calls are added to `node`. */
export async function judge(
  { host, redactor, score: scorer }: RolloutContext,
  forked: Forked,
  trace: Trace,
  node: { actions: string[]; judgeSessionIds: string[] },
): Promise<Judgement> {
  const { stopped, run } = forked;
  const unknown = stopped && { status: "unknown" as const, error: redactor.text(stopped.message) };
  // No score would say anything about the edit: a blocked agent may have gone another way, and the budget cuts it short.
  if (unknown && (stopped.reason === "blocked" || stopped.reason === "budget")) return unknown;
  const failed = (why: string) => ({ status: "failed" as const, error: redactor.text(why) });
  if (stopped && stopped.reason !== "tool-miss") return failed(stopped.message);
  if (!stopped && run.thrown) return failed(`The agent threw: ${messageOf(run.thrown.error)}`);
  if (!stopped && run.exit.code !== 0) return failed(describeEnding(run.exit));
  try {
    const judged = { ...trace, runCommand: forked.trace.runCommand };
    const failure = await failedCommand(host.request.goal ?? {}, judged);
    if (failure) return { status: "scored", score: 0, reason: describeFailure(failure) };
    const { score, reason } = await scoreWith(scorer, rolloutOf(forked, judged, host.request, node));
    // A goal that names a new tool is met just where the fork stops. Any less might have become more.
    if (unknown && score !== 1) return unknown;
    return { status: "scored", score, reason: reason === undefined ? null : redactor.text(reason) };
  } catch (error) {
    if (!unknown && error instanceof UnknownGoalError)
      return { status: "unknown", error: redactor.text(error.message) };
    return unknown ?? failed(`The scorer failed: ${messageOf(error)}`);
  }
}

/** Read from the store, so that it is also found after a kill. `asked` are the judge's calls that are known to have begun. */
export async function costWithJudges(host: RolloutHost, child: Session, asked: readonly string[] = []) {
  let cost = await costOfSteps(child.steps);
  const judgeSessionIds: string[] = [];
  for (let index = 0; ; index++) {
    const session = await openChild(host.request, judgeSessionId(child.id, index));
    if (!session && index >= asked.length) return { ...cost, judgeSessionIds };
    if (!session) continue;
    judgeSessionIds.push(session.id);
    cost = addCosts(cost, await costOfSteps(session.steps));
  }
}

export type ChildPlace = Pick<RolloutHost["request"], "store" | "apis">;

/** Nothing for a fork that left no session. */
export async function openChild({ store, apis }: ChildPlace, id: string): Promise<Session | undefined> {
  const files = await store.read(id);
  const session = files && readSession(files, apis);
  if (session) refuseAltered(session);
  return session;
}
