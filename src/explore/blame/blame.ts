import { Redactor } from "../../../exporters/redaction/redactor.js";
import { mergeRules } from "../../../exporters/redaction/rules.js";
import { newSessionId } from "../../../exporters/stores/session-id.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import { Budget, type BudgetLimits } from "../budget.js";
import type { LiveOptions } from "../edits.js";
import { type Goal, goalTest } from "../goals.js";
import { goalScorer, type Scorer } from "../scorers/scorer.js";
import type { SearchHost } from "../search/fork-rollout.js";
import { traceOf } from "../trace.js";
import { bisect, DEFAULT_BLAME_ROLLOUTS } from "./bisect.js";
import { BLAMES, type BlameFile, type BlameRollout, type BlameStop } from "./blame-file.js";
import { blamableSteps } from "./candidates.js";
import { Evidence } from "./evidence.js";
import { resample } from "./resample.js";

export interface BlameRequest<Result = unknown> extends LiveOptions {
  /** What the run missed. It is judged on the whole of each rollout, the served steps too. */
  goal?: Goal;
  /** In place of `goal`, or as well. Only a score of 1 or more is a success. */
  score?: Scorer<Result>;
  /** Default: 80 rollouts, one at a time. */
  budget?: BudgetLimits;
  /** No rollout starts after an abort. Those under way are kept. */
  signal?: AbortSignal;
  /** Called when a rollout has ended, once that is saved. */
  onProgress?(blame: BlameFile, rollout: BlameRollout): void;
}

/** Finds the last step from which the goal was within reach. Throws if no fork can start, or the store fails. */
export async function blame(parent: Session, request: BlameRequest, host: SearchHost): Promise<BlameFile> {
  const { signal, toolMiss, baseUrl } = request;
  refuseUnreplayable(parent);
  const score = scorerOf(request);
  const budget = blameBudget(request.budget);
  const candidates = blamableSteps(parent).map(({ step }) => step);
  await assertMissedGoal(parent, request);

  const redactor = new Redactor(mergeRules(parent.facts.rules, host.request.rules));
  const context = { parent, score, live: { toolMiss, baseUrl }, host, redactor };
  const now = new Date();
  const head = { version: 1 as const, id: newSessionId(now), session: parent.id, createdAt: now.toISOString() };
  const evidence = new Evidence(candidates);
  const rollouts: BlameRollout[] = [];

  const write = BLAMES.saver(host.request.store);
  const save = (stoppedReason: BlameStop | null) => {
    const results = { ...evidence.finding(), stoppedReason, ...budget.spent, budget: budget.limits };
    return write({ ...head, ...results, candidates, rollouts: [...rollouts] });
  };

  let started = 0;
  const rollOut = (step: number) =>
    resample({ ...context, step }, `${head.id}-${String(started++).padStart(3, "0")}`).catch((error): BlameRollout => {
      // Once any fork has worked, one that drifts before its fork step only counts as a rollout with no outcome.
      const isFlaky = error instanceof RewindError && error.code === "DRIFT" && rollouts.length > 0;
      if (!isFlaky && !signal?.aborted) throw error;
      return { step, outcome: "error", sessionId: null, error: redactor.text(messageOf(error)) };
    });
  const onRollout = async (rollout: BlameRollout) => {
    rollouts.push(rollout);
    const file = await save(null);
    request.onProgress?.(file, rollout);
  };
  try {
    return await save(await bisect({ evidence, budget, rollOut, onRollout, signal }));
  } catch (error) {
    // If this fails too, the first error says why.
    if (rollouts.length > 0) await save("error").catch(() => {});
    throw error;
  }
}

export function blameBudget(limits: BudgetLimits = {}): Budget {
  return new Budget(limits, DEFAULT_BLAME_ROLLOUTS);
}

function scorerOf({ goal, score }: BlameRequest): Scorer {
  const scorer = goal ? goalScorer(goal, score) : score;
  if (typeof scorer === "function") return scorer;
  throw new RewindError("BAD_INPUT", "A blame needs the goal that the run missed, or a score function.");
}

/** A goal function or a scorer is not run: it may need the agent's result, which a session does not hold, or a paid judge. */
async function assertMissedGoal({ id, steps, facts }: Session, { goal, score }: BlameRequest): Promise<void> {
  const hasCrashed = facts.thrown !== undefined || (facts.exit !== undefined && facts.exit.code !== 0);
  if (typeof goal !== "object" || score || hasCrashed || !(await goalTest(goal)(traceOf(steps, undefined)))) return;
  throw new RewindError("BAD_INPUT", `Session "${id}" meets the goal, so there is nothing to blame.`, {
    next: "Give a goal that this run missed.",
  });
}
