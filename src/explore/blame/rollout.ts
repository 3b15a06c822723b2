/** One rollout of a blame: a fork with no edit, and what it says of its step. */
import { RewindError } from "../../base/errors.js";
import { replaySession } from "../../runners/run-session.js";
import type { Session } from "../../session/session.js";
import { allowanceOf } from "../allowance.js";
import { addCosts, costOfSteps, FREE, type Share } from "../budget.js";
import { forkSettings } from "../edits.js";
import { type Forked, refuseUnstored } from "../fork/fork.js";
import { withWorkspace } from "../goal-command.js";
import { forkForGoal } from "../goal-fork.js";
import {
  costWithJudges,
  type Judgement,
  judge,
  openChild,
  type RolloutContext,
  type RolloutHost,
  tellAdjustments,
} from "../rollouts.js";
import { traceOf } from "../trace.js";
import type { BlameRollout, RolloutOutcome } from "./blame-file.js";

export const CUT_OFF = { outcome: "error", error: "It was interrupted.", cutOff: true } as const;

/** Forks at `step` with no edit, as the session `id`, and judges the child. Throws if the fork left none. */
export async function resample(context: RolloutContext, id: string, share: Share): Promise<BlameRollout> {
  const { parent, step, host, live } = context;
  const settings = {
    ...forkSettings(parent.steps[step], {}, live),
    allowance: await allowanceOf(parent, step, {}, share),
  };
  const { forked } = await forkForGoal(parent, { ...host.request, settings, id }, host.runner);
  refuseUnstored(forked);
  tellAdjustments(context, forked);
  return judgeRollout(context, forked);
}

/** Judges the recording itself, as a rollout in which nothing goes live. It costs only what its judge asks. */
export async function recheck(context: RolloutContext): Promise<BlameRollout> {
  const { parent, step, host, signal } = context;
  const forked = await replayed(parent, step, host);
  if (signal?.aborted) return { step, ...CUT_OFF, sessionId: null };
  if (!forked) return { step, outcome: "missed", sessionId: null, reason: "The recording does not run to an end." };
  const { judgeSessionIds } = await costWithJudges(host, parent);
  const asked = [...judgeSessionIds];
  const rollout = await withWorkspace(parent, host.request, ({ runCommand }) =>
    judgeRollout(context, { ...forked, trace: { ...forked.trace, runCommand } }, asked),
  );
  let cost = FREE;
  for (const id of asked.slice(judgeSessionIds.length))
    cost = addCosts(cost, await costOfSteps((await openChild(host.request, id))?.steps ?? []));
  return { ...rollout, sessionId: null, cost };
}

/** A replay costs nothing. It shows whether a session holds a whole run, and gives the result, which no session stores. */
export async function replayed(child: Session, parentStep: number, host: RolloutHost): Promise<Forked | undefined> {
  const replay = await replaySession(host.runner, child, { ...host.request, ignoreOutput: true }).catch((error) => {
    if (!(error instanceof RewindError && error.code === "DRIFT")) throw error;
  });
  if (replay?.verdict.kind !== "matched") return undefined;
  const { tokensSpent, costUsd, callsWithoutUsage = 0 } = await costOfSteps(child.steps);
  return {
    child,
    parentStep,
    step: child.steps.find(({ forkPoint }) => forkPoint),
    trace: traceOf(child.steps, replay.outcome.result, host.request.serializers),
    tokensSpent,
    uncountedCalls: callsWithoutUsage,
    costUsd,
    divergedAtStep: null,
    adjustments: [],
    run: replay.outcome,
  };
}

/** `judgeSessionIds` are those that an earlier attempt to judge this child left. */
export async function judgeRollout(
  context: RolloutContext,
  forked: Forked,
  judgeSessionIds: string[] = [],
): Promise<BlameRollout> {
  const { step, host } = context;
  const { child, run } = forked;
  // The whole run is judged, or a part of the goal that the prefix had met would count against the later steps.
  const trace = traceOf(child.steps, run.result, host.request.serializers);
  const node = { actions: [], judgeSessionIds };
  const verdict = run.interrupted ? undefined : await judge(context, forked, trace, node);
  const cost = addCosts(FREE, await costWithJudges(host, child, node.judgeSessionIds));
  if (!verdict) return { step, ...CUT_OFF, sessionId: child.id, cost };
  const said = { error: verdict.error, reason: verdict.reason || undefined };
  return { step, outcome: outcomeOf(verdict, forked), sessionId: child.id, ...said, cost };
}

/** An agent that crashes has missed its goal. A failed provider or scorer, or a blocked connection, says nothing. */
function outcomeOf({ status, score }: Judgement, { stopped, run }: Forked): RolloutOutcome {
  if (status === "scored") return (score ?? 0) >= 1 ? "reached" : "missed";
  if (status === "unknown") return stopped?.reason === "tool-miss" ? "tool-miss" : "error";
  return status === "failed" && !stopped && run.exit.code !== 0 ? "missed" : "error";
}
