import { Redactor } from "../../exporters/redaction/redactor.js";
import { mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import { readSessionFolder } from "../../exporters/stores/session-folder.js";
import { ConfigurationError, messageOf, RewindError } from "../base/errors.js";
import { type Drift, DriftError, driftHeadline } from "../engine/drift.js";
import type { ForkSettings } from "../engine/fork/settings.js";
import { totalsOf } from "../inspect/totals.js";
import type { AgentRun, ForkLaunch } from "../runners/fork-launch.js";
import { NewSession, type NewSessionOptions } from "../runners/new-session.js";
import type { Facts } from "../session/facts.js";
import { refuseUnreplayable } from "../session/replayable.js";
import { readSession, type Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { isModelCall } from "../session/step-kinds.js";
import type { Serializer } from "../session/values/serializer.js";
import { type Trace, traceOf } from "./trace.js";

/** Runs the agent once, as the child of a fork: a command, a harness, or one call sent again. */
export type RunAgent = (launch: ForkLaunch) => Promise<AgentRun>;

export interface ForkRequest extends NewSessionOptions {
  settings: ForkSettings;
  /** Added to the parent's. */
  rules?: RedactionRules;
  /** Kept with the child, for display. */
  command?: string[];
  /** Make a session that does not name its parent, to take the parent's place. */
  replacing?: boolean;
  serializers?: readonly Serializer[];
}

/** Why a fork did not run to its end. Its child keeps what it has, and is left unsealed. */
export interface Stopped {
  reason: "tool-miss" | "provider-error" | "drift";
  message: string;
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
  /** The child's first tool or HTTP call that the parent did not make. */
  divergedAtStep: number | null;
  stopped?: Stopped;
  run: AgentRun;
}

/** Forks at a chosen step. Throws, and leaves no child, if the agent never gets there or the step cannot go live. */
export async function fork(parent: Session, request: ForkRequest, runAgent: RunAgent): Promise<Forked> {
  const { forked, run } = await forkIfItDiffers(parent, request, runAgent);
  if (forked) return forked;
  throw new RewindError(
    "DRIFT",
    `The run ${run.interrupted ? "was interrupted" : "ended"} before step ${request.settings.at}, so there is no fork.`,
  );
}

/** The same, but a run that never leaves its parent is a plain replay, and gives no child. */
export async function forkIfItDiffers(
  parent: Session,
  request: ForkRequest,
  runAgent: RunAgent,
): Promise<{ forked?: Forked; run: AgentRun }> {
  const { settings, command, replacing, serializers } = request;
  refuseUnreplayable(parent);
  refuseUnreachable(parent, settings);
  const rules = mergeRules(parent.facts.rules, request.rules);
  const parentAt = (step?: number): Facts => ({
    parent: replacing || step === undefined ? undefined : { id: parent.id, step },
  });
  const session = await NewSession.start(request, { rules, command, ...parentAt(settings.at) });
  const read = () => readSession(readSessionFolder(session.target.folder), parent.apis);

  let run: AgentRun;
  try {
    run = await runAgent({ parent, settings, rules, child: session });
    if (run.drift && (run.forkedAt === undefined || !isWorthKeeping(read(), run.drift)))
      throw errorOf(run.drift, parent);
  } catch (error) {
    session.discard();
    throw error;
  }
  if (run.forkedAt === undefined) {
    session.discard();
    return { run };
  }

  const stopped = whyStopped(fromForkOn(read()), run.drift);
  const redactor = new Redactor(rules);
  const thrown = run.thrown === undefined ? undefined : redactor.text(messageOf(run.thrown.error));
  session.finish({
    exit: run.exit,
    interrupted: run.interrupted || undefined,
    thrown,
    stopped: stopped && redactor.text(stopped.message),
    ...parentAt(run.forkedAt),
  });
  const uploaded = await session.upload();
  const child = uploaded ? readSession(uploaded, parent.apis) : read();
  const steps = fromForkOn(child);
  const { spent } = await totalsOf(child.steps);
  const isNew = ({ kind, provenance }: Step) =>
    (kind === "tool" || kind === "http") && (provenance === "live" || provenance === "stub");
  const forked = {
    child,
    parentStep: run.forkedAt,
    step: child.steps.find(({ forkPoint }) => forkPoint),
    trace: traceOf(steps, run.result, serializers),
    tokensSpent: spent.inputTokens + spent.outputTokens,
    uncountedCalls: spent.callsWithoutUsage,
    costUsd: spent.costUsd,
    divergedAtStep: steps.find(isNew)?.step ?? (stopped?.reason === "tool-miss" ? child.steps.length : null),
    stopped,
    run,
  };
  return { forked, run };
}

/** The steps of a child that goals judge. */
function fromForkOn({ steps }: Session): Step[] {
  const first = steps.findIndex(
    ({ forkPoint, kind, provenance }) => forkPoint || (kind === "model" && provenance !== "recorded"),
  );
  return first < 0 ? [] : steps.slice(first);
}

/** A tool miss is a result in itself. Any other stop leaves a child only if something was paid for. */
function isWorthKeeping(child: Session, drift: Drift): boolean {
  return drift.reason === "toolMiss" || child.steps.some(wasPaidFor);
}

/** An answer that came with no token counts was not free. */
function wasPaidFor(step: Step): boolean {
  const { provenance, usage, payload } = step;
  if (provenance === "recorded" || !isModelCall(step)) return false;
  return usage.outputTokens === undefined ? (payload?.head()?.status ?? 400) < 400 : usage.outputTokens > 0;
}

function errorOf(drift: Drift, parent: Session): RewindError {
  if (drift.reason === "cannotGoLive") return new ConfigurationError(drift.message, { next: drift.next });
  return Object.assign(new DriftError(drift), { selector: parent.location });
}

function whyStopped(steps: Step[], drift: Drift | undefined): Stopped | undefined {
  if (drift) return { reason: drift.reason === "toolMiss" ? "tool-miss" : "drift", message: driftHeadline(drift) };
  // An error that a retry got past is only a step.
  const last = steps.findLast(({ kind, provenance }) => kind === "model" && provenance !== "recorded");
  return last?.failure === undefined
    ? undefined
    : { reason: "provider-error", message: `The provider failed at step ${last.step}: ${last.failure}` };
}

function refuseUnreachable({ steps, tracks }: Session, { at }: ForkSettings): void {
  const track = tracks.find((one) => one.steps.includes(steps[at ?? -1] as Step));
  if (!track?.facts.insideTool) return;
  throw new RewindError(
    "BAD_INPUT",
    `Step ${at} was made by a process that a tool started, and a fork cannot enter that.`,
    {
      next: "Fork at the tool, with --tool-result.",
    },
  );
}
