/** One fork: runs the agent as a child of a session, saves the child, and says what it did and cost. */

import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import { option } from "../../base/advice.js";
import { assertInput } from "../../base/assertions.js";
import { ConfigurationError, messageOf, RewindError } from "../../base/errors.js";
import type { TransformRequest } from "../../engine/fork/edited-calls.js";
import type { ForkSettings } from "../../engine/fork/settings.js";
import { totalsOf } from "../../inspect/totals.js";
import { type Adjustment, noteIn } from "../../providers/settings.js";
import { driftError, judgeRun, type Verdict } from "../../runners/judge-run.js";
import { NewSession, type NewSessionOptions } from "../../runners/new-session.js";
import { planFrom } from "../../runners/run-session.js";
import { outcomeOf, type Runner, type RunOutcome, type RunPlan, type RunRequest } from "../../runners/runner.js";
import { readExactStep } from "../../session/exact-step.js";
import { enclosingTools, readSession, type Session } from "../../session/session.js";
import { describeCall, type Step } from "../../session/step.js";
import { isModelCall, KINDS } from "../../session/step-kinds.js";
import { isUpkeep } from "../../session/traits.js";
import type { Serializer } from "../../session/values/serializer.js";
import { type Trace, traceOf } from "../trace.js";
import { inheritChanges } from "./inherit-changes.js";
import { type Stopped, unappliedEdit, whyStopped } from "./stopped.js";

export interface ForkRequest extends NewSessionOptions, RunRequest {
  settings: ForkSettings;
  transform?: TransformRequest;
  /** Kept with the child, for display. */
  command?: string[];
  /** Make a session that does not name its parent, to take the parent's place. */
  replacing?: boolean;
  serializers?: readonly Serializer[];
}

export interface Forked {
  child: Session;
  /** The parent's step, and the same call in the child. */
  parentStep: number;
  step: Step | undefined;
  trace: Trace;
  /** Input and output tokens of the live calls. The past is free. */
  tokensSpent: number;
  /** Live calls whose provider reported no usage, so that `tokensSpent` lacks them. */
  uncountedCalls: number;
  /** Null when a live call has no known price. */
  costUsd: number | null;
  /** The child's first call with effects that the parent did not make. */
  divergedAtStep: number | null;
  /** What was changed in the live requests besides the edit, so that their target would take them. */
  adjustments: Adjustment[];
  stopped?: Stopped;
  run: RunOutcome;
}

/** Forks at a chosen step. Throws, and leaves no child, if the agent never gets there or the step cannot go live. */
export async function fork(parent: Session, request: ForkRequest, runner: Runner): Promise<Forked> {
  const { forked, outcome, verdict } = await forkIfItDiffers(parent, request, runner);
  if (forked) return forked;
  if ("drift" in verdict) throw driftError(verdict.drift, parent, outcome);
  const how = outcome.interrupted ? "was interrupted" : "ended";
  throw new RewindError("DRIFT", `The run ${how} before step ${request.settings.at}, so there is no fork.`);
}

/** The same, but a run that never leaves its parent is a plain replay, and gives no child. */
export async function forkIfItDiffers(parent: Session, request: ForkRequest, runner: Runner) {
  const { settings, transform, command, replacing, serializers } = request;
  const basis = planFrom(parent, request);
  if (!runner.withoutAgent) refuseUnreachable(parent, settings.at);
  const parentAt = (step?: number) => (replacing || step === undefined ? undefined : { id: parent.id, step });
  const session = await NewSession.start(request, {
    rules: basis.rules,
    command: runner.withoutAgent ? parent.facts.command : command,
    withoutAgent: runner.withoutAgent,
    parent: parentAt(settings.at),
    tags: parent.facts.tags,
    timeZone: parent.facts.timeZone,
  });
  const read = () => readSession(readSessionFolder(session.target.folder), parent.apis);
  const plan: RunPlan = { ...basis, mode: { kind: "fork", from: parent, into: session.target, settings, transform } };

  // Whatever goes wrong, a child that holds a call which was paid for is kept.
  const outcome = await runner.run(plan).catch(async (error) => {
    if (!read().steps.some(wasPaidFor)) {
      session.discard();
      throw error;
    }
    const failed = outcomeOf({ exit: { code: 1, signal: null }, interrupted: false }, [], []);
    session.finish(failed, { stopped: messageOf(error) });
    await session.upload();
    const message = `${messageOf(error)} What the fork had is in "${session.target.session}".`;
    throw new RewindError(error instanceof RewindError ? error.code : "CHECK_FAILED", message, { cause: error });
  });
  const verdict = judgeRun(plan, outcome);
  const unstored = outcome.unstored.flatMap((span) => readExactStep(span, parent.apis) ?? []);
  const made = fromForkOn({ steps: [...read().steps, ...unstored] });
  const parentStep = forkStepIfKept(verdict, outcome, made);
  if (parentStep === undefined) {
    session.discard();
    const { drift } = outcome;
    if (drift?.reason === "cannotGoLive" && drift.isOverBudget) throw new RewindError("LIMIT_EXCEEDED", drift.message);
    if (drift?.reason === "cannotGoLive") throw new ConfigurationError(drift.message, { next: drift.next });
    if (verdict.kind === "drifted") throw driftError(verdict.drift, parent, outcome);
    return { outcome, verdict };
  }

  if (outcome.forkedAt === undefined)
    inheritChanges(parent, parentStep, session.target, (why) => outcome.failures.push(why));
  const stopped = whyStopped(verdict, outcome, made, unappliedEdit(settings, transform, made));
  const hasGap =
    stopped?.reason === "edit-not-applied" || stopped?.reason === "blocked" || outcome.drift?.reason === "effect";
  const gaps = hasGap && stopped ? [stopped.message] : undefined;
  session.finish(outcome, { stopped: stopped?.message, gaps, parent: parentAt(parentStep) });
  const uploaded = await session.upload();
  const child = uploaded ? readSession(uploaded, parent.apis) : read();
  const steps = fromForkOn(child);
  const { spent } = await totalsOf([...child.steps, ...unstored]);
  const isNew = (step: Step) =>
    KINDS[step.kind].afterFork === "tool-miss" && ["live", "stub"].includes(step.provenance) && !isUpkeep(step);
  const adjustments: Adjustment[] = [];
  for (const { path, change } of made.flatMap((step) => step.adjustments ?? [])) noteIn(adjustments)(path, change);
  const forked: Forked = {
    child,
    parentStep,
    step: child.steps.find(({ forkPoint }) => forkPoint),
    trace: traceOf(steps, outcome.result, serializers),
    tokensSpent: spent.inputTokens + spent.outputTokens,
    uncountedCalls: spent.callsWithoutUsage,
    costUsd: spent.costUsd,
    divergedAtStep: steps.find(isNew)?.step ?? (stopped?.reason === "tool-miss" ? child.steps.length : null),
    adjustments,
    stopped,
    run: outcome,
  };
  return { forked, outcome, verdict };
}

/** For a caller that would go on to pay for more forks. */
export function refuseUnstored({ stopped, tokensSpent }: Forked): void {
  if (stopped?.reason !== "not-stored") return;
  const message = `${stopped.message}. It spent ${tokensSpent} tokens.`;
  throw new RewindError("STORE_UNAVAILABLE", message, { next: "Free some space, and try again." });
}

/** A command is served whole or not at all, so getting to a step inside one would do again all that it did before. */
function refuseUnreachable(parent: Session, at = -1): void {
  const step = parent.steps[at];
  const command = enclosingTools(parent, step).findLast(({ kind }) => kind === "process");
  if (command) {
    const why = `Step ${at} was made inside ${describeCall(command)}, which would run again for real to get there.`;
    const next = { operation: "fork", input: { session: parent.id, step: at } };
    throw new RewindError("BAD_INPUT", `${why} Leave out the agent's command to fork that one call.`, { next });
  }
  const track = parent.tracks.find(({ id }) => id === step?.track);
  const unreachable = `Step ${at} was made by a process that a tool started, and a fork cannot enter that.`;
  assertInput(!track?.facts.insideTool, unreachable, `Fork at the tool, with ${option("toolResult")}.`);
}

/** The steps of a child that goals judge. */
function fromForkOn({ steps }: Pick<Session, "steps">): Step[] {
  const first = steps.findIndex((step) => step.forkPoint || (isModelCall(step) && step.provenance !== "recorded"));
  return first < 0 ? [] : steps.slice(first);
}

/**
 * The parent's step at which the child left it, or nothing when there is no child worth keeping. A tool miss and a
 * blocked connection are results in themselves. Any other drift leaves a child only if something was paid for.
 */
function forkStepIfKept(verdict: Verdict, { forkedAt, drift }: RunOutcome, made: Step[]): number | undefined {
  if (verdict.kind === "forked") return verdict.step;
  // The report of the fork is missing when the agent has emptied the temporary folder.
  if (made.some(wasPaidFor)) return forkedAt ?? made[0]?.step;
  return !drift || drift.reason === "toolMiss" || drift.reason === "blocked" ? forkedAt : undefined;
}

/** An answer that came with no token counts was not free. */
function wasPaidFor(step: Step): boolean {
  const { provenance, usage, payload, outcome } = step;
  if (provenance === "recorded" || !isModelCall(step)) return false;
  // A provider goes on with a request that was given up, and bills it.
  if (outcome === "aborted" || outcome === "unfinished") return true;
  return usage.outputTokens === undefined ? (payload?.head()?.status ?? 400) < 400 : usage.outputTokens > 0;
}
