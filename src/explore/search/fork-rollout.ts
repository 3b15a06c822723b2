import { messageOf, RewindError } from "../../base/errors.js";
import { previewText } from "../../inspect/preview.js";
import type { Session } from "../../session/session.js";
import { allowanceOf } from "../allowance.js";
import type { Share } from "../budget.js";
import { forkSettings, forkStepOf } from "../edits.js";
import { type Forked, refuseUnstored } from "../fork/fork.js";
import { forkForGoal } from "../goal-fork.js";
import { costWithJudges, judge, openChild, type RolloutContext, tellAdjustments } from "../rollouts.js";
import { type Trace, traceOf } from "../trace.js";
import { mergedEdits } from "./actions.js";
import type { RolloutResult } from "./run-rollouts.js";
import type { NodeStatus, SearchNode } from "./search-file.js";
import type { Candidate, ForkableSession } from "./tree.js";

/** One fork and one score. What goes wrong in either is the node's outcome. */
export async function forkRollout(
  context: RolloutContext,
  candidate: Candidate,
  node: SearchNode,
  share?: Share,
): Promise<RolloutResult> {
  const { parent, host, redactor, signal } = context;
  const edits = mergedEdits(candidate.together);
  const { id, step } = node.forkedFrom;
  let forked: Forked;
  try {
    const base = id === parent.id ? parent : await openChild(host.request, id);
    if (!base) throw new RewindError("SESSION_NOT_FOUND", `The session "${id}" is no longer in the store.`);
    const settings = forkSettings(forkStepOf(base, { step }, edits), edits, context.live, host.request.serializers);
    settings.allowance = await allowanceOf(base, step, edits, share, host.runner.withoutAgent);
    const request = { ...host.request, settings, transform: edits.transformRequest, id: node.sessionId ?? undefined };
    ({ forked } = await forkForGoal(base, request, host.runner));
    refuseUnstored(forked);
    tellAdjustments(context, forked);
  } catch (error) {
    if (signal?.aborted) return { result: { status: "interrupted", sessionId: null } };
    if (endsSearch(error, candidate)) throw error;
    return { result: { status: "failed", sessionId: null, error: redactor.text(messageOf(error)) }, error };
  }

  const { child, run } = forked;
  const isFromStart = id === parent.id && step === context.step;
  const trace = isFromStart ? forked.trace : traceFrom(context, child, run.result);
  const verdict = run.interrupted ? { status: "interrupted" as const } : await judge(context, forked, trace, node);
  const asked = trace.toolCalls.at(-1);
  const preview = previewText(trace.text || (asked ? `${asked.name}(${JSON.stringify(asked.arguments)})` : ""));
  const cost = await costWithJudges(host, child, node.judgeSessionIds);
  return { result: { ...verdict, ...cost, preview }, steps: stepsToBuildOn(verdict.status, child) };
}

/** The store is unusable, or the agent cannot reach the step at all, whatever the action. */
function endsSearch(error: unknown, { anchor }: Candidate): boolean {
  if (!(error instanceof RewindError)) return false;
  if (error.code === "STORE_UNAVAILABLE" || error.code === "SESSION_EXISTS") return true;
  return error.code === "DRIFT" && !anchor.parent && !anchor.children?.some(({ bases }) => bases.length > 0);
}

/** Rollouts at every depth are judged from the same step, so that their scores can be compared. */
export function traceFrom({ step, host }: RolloutContext, session: Session, result?: unknown): Trace {
  return traceOf(session.steps.slice(step), result, host.request.serializers);
}

/** A child's steps from its own fork on, unless it was cut off by something that a further action cannot mend. */
export function stepsToBuildOn(status: NodeStatus, { steps, facts }: Session): ForkableSession["steps"] | undefined {
  if (status === "interrupted" || (status === "failed" && facts.stopped)) return undefined;
  const first = steps.findLast(({ forkPoint }) => forkPoint)?.step ?? facts.parent?.step;
  return steps.slice(first).map(({ step, kind, site }) => ({ step, kind, site }));
}
