import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { previewText } from "../../inspect/preview.js";
import type { Runner } from "../../runners/runner.js";
import { readSession, refuseAltered, type Session } from "../../session/session.js";
import { allowanceOf } from "../allowance.js";
import { addCosts, costOfSteps, type Share } from "../budget.js";
import { forkSettings, forkStepOf, type LiveOptions } from "../edits.js";
import { type Forked, refuseUnstored } from "../fork/fork.js";
import { forkForGoal, type GoalForkRequest } from "../goal-fork.js";
import { describeFailure, failedCommand, UnknownGoalError } from "../goals.js";
import { type JudgeHost, judgeSessionId, rolloutOf, type Scorer, scoreWith } from "../scorers/scorer.js";
import { type Trace, traceOf } from "../trace.js";
import { mergedEdits } from "./actions.js";
import type { RolloutResult } from "./run-rollouts.js";
import type { NodeStatus, SearchNode } from "./search-file.js";
import type { Candidate, ForkableSession } from "./tree.js";

/** What a face lends to a search. */
export interface SearchHost {
  request: Omit<GoalForkRequest, "settings" | "id"> & Pick<Session, "apis"> & JudgeHost;
  runner: Runner;
}

export interface RolloutContext {
  parent: Session;
  step: number;
  score: Scorer;
  live: LiveOptions;
  host: SearchHost;
  redactor: Redactor;
  /** The notices that have been given. */
  told: Set<string>;
  signal?: AbortSignal;
}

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
    const base = id === parent.id ? parent : await openChild(host, id);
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
  const cost = await costOfNode(host, node, child);
  return { result: { ...verdict, ...cost, preview }, steps: stepsToBuildOn(verdict.status, child) };
}

export function tellAdjustments({ host, told }: Pick<RolloutContext, "host" | "told">, { adjustments }: Forked): void {
  for (const { path, change } of adjustments) {
    const message = `Changed in the request, ${path}: ${change}.`;
    if (!told.has(message)) host.request.notify?.(message);
    told.add(message);
  }
}

/** The store is unusable, or the agent cannot reach the step at all, whatever the action. */
function endsSearch(error: unknown, { anchor }: Candidate): boolean {
  if (!(error instanceof RewindError)) return false;
  if (error.code === "STORE_UNAVAILABLE" || error.code === "SESSION_EXISTS") return true;
  return error.code === "DRIFT" && !anchor.parent && !anchor.children?.some(({ bases }) => bases.length > 0);
}

/** Scores a fork. The sessions of the judge's calls are added to `node`. */
export async function judge(
  { host, redactor, score: scorer }: RolloutContext,
  forked: Forked,
  trace: Trace,
  node: Pick<SearchNode, "actions" | "judgeSessionIds">,
): Promise<RolloutResult["result"]> {
  const { stopped, run } = forked;
  const unknown = stopped && { status: "unknown" as const, error: redactor.text(stopped.message) };
  // The agent may have taken another path because it was blocked, so no score would say anything about the action.
  if (unknown && stopped.reason === "blocked") return unknown;
  if (unknown && stopped.reason === "budget") return unknown;
  const failed = (why: string) => ({ status: "failed" as const, error: redactor.text(why) });
  const { code, signal } = run.exit;
  if (stopped && stopped.reason !== "tool-miss") return failed(stopped.message);
  if (!stopped && run.thrown) return failed(`The agent threw: ${messageOf(run.thrown.error)}`);
  if (!stopped && code !== 0) return failed(`The agent ended with ${signal ?? `exit code ${code}`}.`);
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

/** Read from the sessions, so that it can also be found for a rollout whose search was killed. */
export async function costOfNode(host: SearchHost, node: Pick<SearchNode, "judgeSessionIds">, child: Session) {
  let cost = await costOfSteps(child.steps);
  const judgeSessionIds: string[] = [];
  for (let index = 0; ; index++) {
    const session = await openChild(host, judgeSessionId(child.id, index));
    if (!session && index >= node.judgeSessionIds.length) return { ...cost, judgeSessionIds };
    if (!session) continue;
    judgeSessionIds.push(session.id);
    cost = addCosts(cost, await costOfSteps(session.steps));
  }
}

export async function openChild(
  { request }: { request: Pick<SearchHost["request"], "store" | "apis"> },
  id: string,
): Promise<Session | undefined> {
  const files = await request.store.read(id);
  const session = files && readSession(files, request.apis);
  if (session) refuseAltered(session);
  return session;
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
