import type { Cost } from "../budget.js";
import { forkSettings } from "../edits.js";
import { type Forked, fork } from "../fork.js";
import { costOfNode, judge, type RolloutContext } from "../search/fork-rollout.js";
import type { RolloutResult } from "../search/run-rollouts.js";
import { traceOf } from "../trace.js";
import type { BlameRollout, RolloutOutcome } from "./blame-file.js";

/** Forks at `step` with no edit, as the session `id`, and judges the child. Throws if the fork left none. */
export async function resample(context: RolloutContext, id: string): Promise<BlameRollout & { cost: Cost }> {
  const { parent, step, host, live } = context;
  const settings = forkSettings(parent.steps[step], {}, live);
  const forked = await fork(parent, { ...host.request, settings, id }, host.runner);
  const { child, run } = forked;
  // The whole run is judged, or a part of the goal that the prefix had met would count against the later steps.
  const trace = traceOf(child.steps, run.result, host.request.serializers);
  const node = { actions: [], judgeSessionIds: [] };
  const verdict: RolloutResult["result"] = run.interrupted
    ? { status: "interrupted", error: "It was interrupted." }
    : await judge(context, forked, trace, node);
  return {
    step,
    outcome: outcomeOf(verdict, forked),
    sessionId: child.id,
    error: verdict.error ?? undefined,
    cost: await costOfNode(host, node, child),
  };
}

/** An agent that crashes has missed its goal. A failed provider or scorer, or a blocked connection, says nothing. */
function outcomeOf({ status, score }: RolloutResult["result"], { stopped, run }: Forked): RolloutOutcome {
  if (status === "scored") return (score ?? 0) >= 1 ? "reached" : "missed";
  if (status === "unknown") return stopped?.reason === "tool-miss" ? "tool-miss" : "error";
  return status === "failed" && !stopped && run.exit.code !== 0 ? "missed" : "error";
}
