import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { mergeRules } from "../../../exporters/redaction/rules.js";
import { assertInput } from "../../base/assertions.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { definedFields } from "../../base/json.js";
import { ownSteps } from "../../inspect/nesting.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { expectedCostOf } from "../allowance.js";
import { Budget, type BudgetLimits, type Cost, FREE, type Share } from "../budget.js";
import type { LiveOptions } from "../edits.js";
import { withWorkspace } from "../goal-command.js";
import { commandsOf, describeFailure, type Goal, goalTest } from "../goals.js";
import {
  assertUnchanged,
  childId,
  identityOf,
  judgingSetup,
  runningIn,
  stateOf,
  storedForm,
  takenError,
} from "../resuming.js";
import type { RolloutHost } from "../rollouts.js";
import { type Scorer, scorerFor } from "../scorers/scorer.js";
import { traceOf } from "../trace.js";
import { BLAMES, type BlameFile, type BlameRollout, type BlameStop } from "./blame-file.js";
import { Evidence } from "./evidence.js";
import { childNumbers, restore } from "./resume.js";
import { recheck, resample } from "./rollout.js";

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

interface BlameJob extends BlameRequest {
  scorerName?: string;
  /** The blame to resume. */
  saved?: BlameFile;
}

/** Each limit comes from `given`, else from the blame that is being resumed, else from the defaults. */
export function budgetFor(given: BudgetLimits = {}, saved?: BlameFile, notify?: (message: string) => void): Budget {
  return new Budget({ ...saved?.budget, ...definedFields(given) }, DEFAULT_BLAME_ROLLOUTS, notify);
}

/** Finds the last step from which the goal was within reach. Throws if no fork can start, or the store fails. */
export async function blame(parent: Session, request: BlameJob, host: RolloutHost): Promise<BlameFile> {
  const { saved, signal, goal, toolMiss = "error", baseUrl } = request;
  const { store, notify } = host.request;
  refuseUnreplayable(parent);
  const redactor = new Redactor(mergeRules(parent.facts.rules, host.request.rules));
  const settings = { ...judgingSetup(goal, request.scorerName), toolMiss, ownBaseUrl: baseUrl !== undefined };
  const setup = storedForm(settings, redactor);
  const candidates = blamableSteps(parent).map(({ step }) => step);
  if (saved) {
    const before = { session: saved.session, candidates: saved.candidates, ...(saved.setup ?? setup) };
    assertUnchanged("blame", saved.id, before, { session: parent.id, candidates, ...setup });
  }
  const score = scorerFor(goal, request.score);
  const giveAgain = saved && "This one was saved without them, so give them again.";
  assertInput(score, "A blame needs the goal that the run missed, or a scorer.", giveAgain);
  const budget = budgetFor(request.budget, saved, notify);
  if (!saved?.setup) await assertMissedGoal(parent, request, host);

  const context = { parent, score, live: request, host, redactor, signal, told: new Set<string>() };
  const { id, createdAt } = identityOf(saved);
  const head = { version: 1 as const, id, session: parent.id, createdAt };
  if (saved && stateOf(saved) === "running") throw takenError("blame", id);
  let { rollouts, started } = saved ? await restore(saved, context) : { rollouts: [], started: 0 };
  // One that began meanwhile saves before it forks. Its running child may have been taken for one that was cut off.
  if (saved && !isDeepStrictEqual(await BLAMES.read(store, id), saved)) throw takenError("blame", id);
  const end = parent.steps.length;
  const mayPass = typeof goal !== "object" || request.score !== undefined || commandsOf(goal).commands.length > 0;
  const evidence = new Evidence(candidates, rollouts, mayPass ? end : undefined);
  for (const { outcome, cost = FREE, cutOff } of rollouts) {
    // A call that never ended gave no token counts, which says nothing of the calls to come.
    budget.count(cost, { isCutOff: cutOff ?? (outcome === "error" && Boolean(cost.callsWithoutUsage)) });
  }

  const write = BLAMES.saver(store);
  const save = (stoppedReason: BlameStop | null) => {
    const results = { ...evidence.finding(), stoppedReason, ...budget.spent, budget: budget.limits };
    return write({
      ...head,
      ...results,
      runningIn: runningIn(stoppedReason),
      setup,
      candidates,
      started,
      rollouts: [...rollouts],
    });
  };

  // The sessions of a judge's calls are numbered by the session that it judges.
  const oneAtATime = pLimit(1);
  const rollOut = async (step: number, share: Share) => {
    if (step === end) return oneAtATime(() => recheck({ ...context, step }));
    const sessionId = childId(id, started++);
    // Saved first, so that a kill leaves a blame to resume, which knows that this id is taken.
    await save(null);
    return resample({ ...context, step }, sessionId, share).catch((error): BlameRollout => {
      // Once any fork has worked, one that drifts before its fork step only counts as a rollout with no outcome.
      const isFlaky =
        error instanceof RewindError && ["DRIFT", "LIMIT_EXCEEDED"].includes(error.code) && rollouts.length > 0;
      if (!isFlaky && !signal?.aborted) throw error;
      return { step, outcome: "error", sessionId: null, error: redactor.text(messageOf(error)) };
    });
  };
  const onRollout = async (rollout: BlameRollout) => {
    rollouts.push(rollout);
    const file = await save(null);
    request.onProgress?.(file, rollout);
  };
  const expectedCost = budget.limitsSpending ? (step: number) => expectedCostOf(parent, step, {}) : undefined;
  try {
    return await save(await bisect({ evidence, budget, rollOut, expectedCost, onRollout, signal }));
  } catch (error) {
    if (error instanceof RewindError && error.code === "SESSION_EXISTS") throw takenError("blame", id, error);
    const keepIfPaidFor = async () => {
      const isEmpty = !saved && rollouts.length === 0 && (await childNumbers(store, id)).length === 0;
      await (isEmpty ? BLAMES.remove(store, id) : save("error"));
    };
    // If this fails too, the first error says why.
    await keepIfPaidFor().catch(() => {});
    throw error;
  }
}

/** A goal function or a scorer is not run yet: it may need the agent's result, which a session does not hold, or a paid judge. */
async function assertMissedGoal(parent: Session, { goal, score }: BlameRequest, host: RolloutHost): Promise<void> {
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
  rollOut(step: number, share: Share): Promise<BlameRollout>;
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
    const rollout = await rollOut(evidence.nextStep(), share);
    evidence.add(rollout);
    budget.count(rollout.cost ?? FREE);
    await onRollout?.(rollout);
  };
  // The question is asked again as each running rollout ends, since its outcome may unsettle the evidence.
  await budget.run(async () => {
    if (signal?.aborted || evidence.stop) return undefined;
    return Object.assign(job, { expected: await expectedCost?.(evidence.nextStep()) });
  });
  return signal?.aborted ? "interrupted" : (evidence.stop ?? budget.stop ?? "max-rollouts");
}

/**
 * The steps that can be blamed: the agent's own model calls. Any other step would be served as it was, so a fork there
 * is one at the next model call. A fork inside a tool would run that tool's code again, which nobody asked for.
 */
export function blamableSteps(session: Session): Step[] {
  const { id } = session;
  const steps = ownSteps(session).filter(({ kind }) => kind === "model");
  const next = { operation: "inspect", input: { session: id } };
  assertInput(
    steps.length > 0,
    `Session "${id}" has no model call outside a tool or a command, so no step can be blamed.`,
    next,
  );
  return steps;
}
