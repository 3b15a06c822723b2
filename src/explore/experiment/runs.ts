/** The runs that an experiment compares: a recorded session, and forks of it that never pay for an answer twice. */

import { assertInput } from "../../base/assertions.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { sum } from "../../base/quantities.js";
import { driftHeadline } from "../../engine/drift.js";
import { ownHosts } from "../../engine/fork/live-address.js";
import { ownSteps } from "../../inspect/nesting.js";
import { describeEnding } from "../../inspect/summary.js";
import { totalsOf } from "../../inspect/totals.js";
import { toolCallsOf } from "../../providers/messages.js";
import { exitCodeOf, type RunOutcome } from "../../runners/runner.js";
import type { Facts } from "../../session/facts.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { isModelCall, KINDS } from "../../session/step-kinds.js";
import { allowanceOf } from "../allowance.js";
import type { Share } from "../budget.js";
import { type Edits, forkSettings } from "../edits.js";
import { forkIfItDiffers, refuseUnstored } from "../fork/fork.js";
import { wasCutByBudget } from "../fork/stopped.js";
import { type RolloutContext, type RolloutHost, tellAdjustments } from "../rollouts.js";
import type { Measures } from "./experiment-file.js";
import type { StoredTries } from "./stored-tries.js";

export interface Run {
  session: Session;
  /** With no agent, a run ends at the call that is asked again. */
  steps: Step[];
  measures: Measures;
  uncountedCalls: number;
  /** How the agent failed. */
  failure?: string;
  /** Why it stopped at a tool call, with no result to go on from. */
  unfinished?: string;
  /** Whether it differs from the recorded run, and from which step. */
  touched?: boolean;
  step?: number;
  /** What the agent returned, where it has just been run. */
  returned?: { value: unknown };
}

/** A run that cannot be judged. `child` holds what it had. */
export class UnknownRunError extends RewindError {
  constructor(
    message: string,
    readonly child?: string,
    readonly isProviderDown = false,
  ) {
    super("BAD_INPUT", message);
  }
}

/** An error's message, and what to do about it. */
export function reasonOf(error: unknown): string {
  const [message, next = ""] = [messageOf(error), error instanceof RewindError ? error.next : undefined];
  return message.includes(next) ? message : `${message} ${next}`;
}

export interface RunContext extends Pick<RolloutContext, "parent" | "host" | "live" | "told"> {
  tries: StoredTries;
  /** Whether the tries so far were allowed to act for real. */
  hadEffects: boolean;
  /** Told of each session that is made, and of each wait for a busy provider. */
  onSession(id: string): void;
  onWaits(count: number): void;
}

/** `step` is where forks of it begin, if that is known. */
export function recordedRun(parent: Session, { runner }: RolloutHost, step: number | null): Promise<Run> {
  const isCut = runner.withoutAgent && step !== null;
  const steps = isCut ? parent.steps.slice(0, step + 1) : parent.steps;
  const failure = isCut ? undefined : failureOf(parent.facts);
  return runOf(parent, steps, modelTimeOf({ ...parent, steps }), { failure });
}

/** The fork of this name: the stored one if an earlier try got to its end, and else a new try. Throws if it cannot be judged. */
export async function forkRun(
  context: RunContext,
  name: string,
  { edits = {}, step, share }: { edits?: Edits; step: number | null; share: Share },
): Promise<Run> {
  const { parent, host, live, tries } = context;
  const earlier = await tries.read(name);
  const paid = earlier.flatMap(({ steps }) => steps.filter(isPaidAnswer));
  const childRun = (child: Session, reused: Step[], waitedMs = 0) => {
    const from = child.facts.parent?.step ?? 0;
    const past = modelTimeOf({ ...parent, steps: parent.steps.slice(0, from) });
    const own = modelTimeOf({ ...child, steps: child.steps.filter(({ provenance }) => provenance !== "recorded") });
    const latencyMs = past + sum(reused.map(({ durationMs }) => durationMs)) + Math.max(0, own - waitedMs);
    const unfinished = host.runner.withoutAgent && asksForTool(child.steps.at(-1)) && !asksForTool(parent.steps[from]);
    const facts = { failure: failureOf(child.facts), unfinished: unfinished ? NO_AGENT : undefined };
    return runOf(child, child.steps, latencyMs, { ...facts, touched: true, step: from });
  };
  const last = earlier.at(-1);
  if (last?.integrity.state === "intact")
    return childRun(
      last,
      paid.filter((one) => !last.steps.includes(one)),
    );
  const acted = context.hadEffects && earlier.find(mayHaveActed);
  if (acted)
    throw new UnknownRunError(`It was cut off after tools could run for real, so it is not run again.`, acted.id);

  const settings = {
    ...forkSettings(parent.steps[step ?? -1], edits, live, host.request.serializers),
    allowance: await allowanceOf(parent, step ?? 0, edits, share, host.runner.withoutAgent),
    trustedHosts: ownHosts(host.request.env ?? process.env),
    backsOff: true,
    // Spans expand their attributes lazily, and these must reach another process.
    paid: paid.map(({ span }) => ({ ...span, attributes: { ...span.attributes } })),
  };
  const id = tries.claim(name);
  context.onSession(id);
  const request = { ...host.request, id, settings, transform: edits.transformRequest };
  const { forked, outcome, verdict } = await forkIfItDiffers(parent, request, host.runner);
  context.onWaits(outcome.waitsMs.length);
  const returned = { value: outcome.result };
  if (!forked) {
    if (verdict.kind === "blocked") throw new UnknownRunError(driftHeadline(verdict.drift));
    assertInput(verdict.kind !== "interrupted", "It was interrupted.");
    assertInput(step === null, `The run ended before step ${step}.`);
    const recorded = await recordedRun(parent, host, null);
    const failure = failureOf(factsOf(outcome));
    return { ...recorded, failure, returned, touched: Boolean(failure) !== Boolean(recorded.failure) };
  }

  refuseUnstored(forked);
  tellAdjustments(context, forked);
  const { child, stopped } = forked;
  if (stopped && stopped.reason !== "tool-miss")
    throw new UnknownRunError(stopped.message, child.id, stopped.reason === "provider-error");
  const run = await childRun(child, paid, sum(outcome.waitsMs));
  return stopped ? { ...run, failure: undefined, unfinished: stopped.message } : { ...run, returned };
}

const NO_AGENT = "The model now asks for a tool, and there is no agent to go on from there.";

async function runOf(session: Session, steps: Step[], latencyMs: number, facts: Partial<Run>): Promise<Run> {
  const { inputTokens, outputTokens, costUsd, modelCalls, callsWithoutUsage } = await totalsOf(steps);
  const spent = { tokens: inputTokens + outputTokens, costUsd: modelCalls === 0 ? (costUsd ?? 0) : costUsd };
  const measures = { ...spent, latencyMs: Math.round(latencyMs) };
  return { session, steps, measures, uncountedCalls: callsWithoutUsage, ...facts };
}

function modelTimeOf(session: Pick<Session, "steps" | "tracks">): number {
  return sum(ownSteps(session).map((step) => (isModelCall(step) ? step.durationMs : 0)));
}

function factsOf({ exit, thrown, firstThrown = thrown }: RunOutcome): Facts {
  return { exit, thrown: firstThrown && messageOf(firstThrown.error) };
}

/** A run that was ended from outside, as a server is, has not failed. */
function failureOf({ thrown, exit, interrupted }: Facts): string | undefined {
  if (thrown !== undefined) return `The agent threw: ${thrown}`;
  if (!exit || interrupted || exitCodeOf(exit) === 0) return undefined;
  return describeEnding(exit);
}

function asksForTool(step: Step | undefined): boolean {
  return step?.modelResponse()?.messages.some((message) => toolCallsOf(message).length > 0) ?? false;
}

/** A whole answer that a fork asked for itself. */
function isPaidAnswer(step: Step): boolean {
  const isWhole = step.outcome === "complete" && step.failure === undefined && step.problem === undefined;
  return step.kind === "model" && step.provenance !== "recorded" && isWhole && !wasCutByBudget(step);
}

/** A call that was under way when the run was killed is not stored. */
function mayHaveActed({ facts, steps }: Session): boolean {
  return (
    !facts.exit || steps.some(({ kind, provenance }) => provenance === "live" && KINDS[kind].afterFork === "tool-miss")
  );
}
