import { Redactor } from "../../../exporters/redaction/redactor.js";
import { mergeRules } from "../../../exporters/redaction/rules.js";
import { newSessionId } from "../../../exporters/stores/session-id.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import type { Track } from "../../session/tracks.js";
import { allowanceOf, expectedCostOf } from "../allowance.js";
import { assertInput } from "../assertions.js";
import { Budget, type BudgetLimits, type Cost, FREE, type Share } from "../budget.js";
import { forkSettings, type LiveOptions } from "../edits.js";
import { type Forked, refuseUnstored } from "../fork.js";
import { withWorkspace } from "../goal-command.js";
import { forkForGoal } from "../goal-fork.js";
import { describeFailure, type Goal, goalTest } from "../goals.js";
import { type Scorer, scorerFor } from "../scorers/scorer.js";
import { costOfNode, judge, type RolloutContext, type SearchHost, tellAdjustments } from "../search/fork-rollout.js";
import type { RolloutResult } from "../search/run-rollouts.js";
import { traceOf } from "../trace.js";
import { BLAMES, type BlameFile, type BlameRollout, type BlameStop, type RolloutOutcome } from "./blame-file.js";
import { Evidence } from "./evidence.js";

export const DEFAULT_BLAME_ROLLOUTS = 80;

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
  const { signal } = request;
  refuseUnreplayable(parent);
  const score = scorerFor(request.goal, request.score);
  assertInput(score, "A blame needs the goal that the run missed, or a scorer.");
  const budget = new Budget(request.budget ?? {}, DEFAULT_BLAME_ROLLOUTS, host.request.notify);
  const candidates = blamableSteps(parent).map(({ step }) => step);
  await assertMissedGoal(parent, request, host);

  const redactor = new Redactor(mergeRules(parent.facts.rules, host.request.rules));
  const context = { parent, score, live: request, host, redactor, told: new Set<string>() };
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
  const rollOut = (step: number, share: Share) =>
    resample({ ...context, step }, `${head.id}-${String(started++).padStart(3, "0")}`, share).catch(
      (error): BlameRollout => {
        // Once any fork has worked, one that drifts before its fork step only counts as a rollout with no outcome.
        const isFlaky =
          error instanceof RewindError && ["DRIFT", "LIMIT_EXCEEDED"].includes(error.code) && rollouts.length > 0;
        if (!isFlaky && !signal?.aborted) throw error;
        return { step, outcome: "error", sessionId: null, error: redactor.text(messageOf(error)) };
      },
    );
  const onRollout = async (rollout: BlameRollout) => {
    rollouts.push(rollout);
    const file = await save(null);
    request.onProgress?.(file, rollout);
  };
  const expectedCost = budget.limitsSpending ? (step: number) => expectedCostOf(parent, step, {}) : undefined;
  try {
    return await save(await bisect({ evidence, budget, rollOut, expectedCost, onRollout, signal }));
  } catch (error) {
    // If this fails too, the first error says why.
    if (rollouts.length > 0) await save("error").catch(() => {});
    throw error;
  }
}

/** A goal function or a scorer is not run: it may need the agent's result, which a session does not hold, or a paid judge. */
async function assertMissedGoal(parent: Session, { goal, score }: BlameRequest, host: SearchHost): Promise<void> {
  const { id, steps, facts } = parent;
  const hasCrashed = facts.thrown !== undefined || (facts.exit !== undefined && facts.exit.code !== 0);
  if (typeof goal !== "object" || score || hasCrashed) return;
  const isMet = await withWorkspace(parent, host.request, ({ runCommand }) =>
    goalTest(goal)({
      ...traceOf(steps, undefined),
      async runCommand(command, seconds) {
        const result = await runCommand(command, seconds);
        // A command that fails for another reason than the agent's would fail in every rollout too.
        if (result.exitCode !== 0)
          host.request.notify?.(`On the files that "${id}" left, ${describeFailure(result, 8)}`);
        return result;
      },
    }),
  );
  assertInput(!isMet, `Session "${id}" meets the goal, so there is nothing to blame.`, "Give a goal that it missed.");
}

interface Bisection {
  evidence: Evidence;
  budget: Budget;
  /** One fork from the step, judged. If it throws, the bisection ends with that error. */
  rollOut(step: number, share: Share): Promise<BlameRollout & { cost?: Cost }>;
  expectedCost?(step: number): Promise<Cost>;
  onRollout?(rollout: BlameRollout): void | Promise<void>;
  signal?: AbortSignal;
}

/** Rolls out from the most informative step until the evidence or the budget says to stop. Leaves no rollout running. */
export async function bisect({
  evidence,
  budget,
  rollOut,
  expectedCost,
  onRollout,
  signal,
}: Bisection): Promise<BlameStop> {
  const job = async (share: Share) => {
    const { cost = FREE, ...rollout } = await rollOut(evidence.nextStep(), share);
    evidence.add(rollout);
    budget.count(cost);
    await onRollout?.(rollout);
  };
  // The question is asked again as each running rollout ends, since its outcome may unsettle the evidence.
  await budget.run(async () => {
    if (signal?.aborted || evidence.stop) return undefined;
    return Object.assign(job, { expected: await expectedCost?.(evidence.nextStep()) });
  });
  return signal?.aborted ? "interrupted" : (evidence.stop ?? budget.stop ?? "max-rollouts");
}

/** Forks at `step` with no edit, as the session `id`, and judges the child. Throws if the fork left none. */
async function resample(context: RolloutContext, id: string, share: Share): Promise<BlameRollout & { cost: Cost }> {
  const { parent, step, host, live } = context;
  const settings = {
    ...forkSettings(parent.steps[step], {}, live),
    allowance: await allowanceOf(parent, step, {}, share),
  };
  const { forked } = await forkForGoal(parent, { ...host.request, settings, id }, host.runner);
  refuseUnstored(forked);
  tellAdjustments(context, forked);
  const { child, run } = forked;
  // The whole run is judged, or a part of the goal that the prefix had met would count against the later steps.
  const trace = traceOf(child.steps, run.result, host.request.serializers);
  const node = { actions: [], judgeSessionIds: [] };
  const interrupted = { status: "interrupted" as const, error: "It was interrupted." };
  const verdict = run.interrupted ? interrupted : await judge(context, forked, trace, node);
  const cost = await costOfNode(host, node, child);
  const said = { error: verdict.error ?? undefined, reason: ("reason" in verdict && verdict.reason) || undefined };
  return { step, outcome: outcomeOf(verdict, forked), sessionId: child.id, ...said, cost };
}

/** An agent that crashes has missed its goal. A failed provider or scorer, or a blocked connection, says nothing. */
function outcomeOf({ status, score }: RolloutResult["result"], { stopped, run }: Forked): RolloutOutcome {
  if (status === "scored") return (score ?? 0) >= 1 ? "reached" : "missed";
  if (status === "unknown") return stopped?.reason === "tool-miss" ? "tool-miss" : "error";
  return status === "failed" && !stopped && run.exit.code !== 0 ? "missed" : "error";
}

/**
 * The steps that can be blamed: the agent's own model calls. Any other step would be served as it was, so a fork there
 * is one at the next model call. A fork inside a tool would run that tool's code again, which nobody asked for.
 */
export function blamableSteps({ id, tracks }: Session): Step[] {
  const isOwn = ({ facts }: Track) => !facts.insideTool && !facts.insideStep;
  const steps = tracks.flatMap((track) => (isOwn(track) ? track.steps.filter(isOwnModelCall) : []));
  const next = { operation: "inspect", input: { session: id } };
  assertInput(
    steps.length > 0,
    `Session "${id}" has no model call outside a tool or a command, so no step can be blamed.`,
    next,
  );
  return steps.sort((a, b) => a.step - b.step);
}

/** A GET only polls for the answer to an earlier call. */
function isOwnModelCall({ kind, within, payload }: Step): boolean {
  return kind === "model" && within === undefined && payload?.http?.method !== "GET";
}
