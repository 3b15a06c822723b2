/** Why a fork did not run to its end. */
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { driftHeadline } from "../../engine/drift.js";
import type { TransformRequest } from "../../engine/fork/edited-calls.js";
import { type ForkSettings, hasAnswerEdits, hasRequestEdits } from "../../engine/fork/settings.js";
import { BUDGET_LIMIT } from "../../engine/fork/spending.js";
import type { Verdict } from "../../runners/judge-run.js";
import type { RunOutcome } from "../../runners/runner.js";
import type { Step } from "../../session/step.js";
import { readResponse } from "../../session/step-content.js";
import { isModelCall } from "../../session/step-kinds.js";
import { settingAdvice } from "./refused-setting.js";

/** Why a fork did not run to its end, or cannot be trusted to. Its child keeps what it has, and is left unsealed. */
export interface Stopped {
  reason:
    | "tool-miss"
    | "provider-error"
    | "drift"
    | "blocked"
    | "edit-not-applied"
    | "not-stored"
    | "budget"
    | "interrupted";
  message: string;
}

export function whyStopped(
  verdict: Verdict,
  { failures, drift, interrupted, unstored }: RunOutcome,
  made: Step[],
  unapplied?: string,
): Stopped | undefined {
  if (unstored.length > 0 || (failures[0] && drift?.reason === "cannotGoLive"))
    return {
      reason: "not-stored",
      message: `The fork could not be stored whole, so it made no more calls: ${failures[0]}`,
    };
  if (verdict.kind === "blocked") {
    const allow = verdict.addresses.map((address) => option("allowHost", address)).join(" ");
    const what = `The fork blocked a connection to ${verdict.addresses.join(", ")}, so the agent may have gone another way.`;
    return { reason: "blocked", message: `${what} To let it through: ${allow}` };
  }
  if (drift?.reason === "cannotGoLive" ? drift.isOverBudget : made.some(wasCutByBudget))
    return {
      reason: "budget",
      message: "The fork was stopped where it would have cost more than was left of the budget.",
    };
  if (interrupted && !drift) return { reason: "interrupted", message: "The fork was interrupted." };
  if (unapplied && (!drift || drift.reason === "toolMiss")) {
    const message = [
      `The edit was never applied: ${unapplied}.`,
      drift ? driftHeadline(drift) : "Fork at a model call instead.",
    ];
    return { reason: "edit-not-applied", message: message.join(" ") };
  }
  if (drift) return { reason: drift.reason === "toolMiss" ? "tool-miss" : "drift", message: driftHeadline(drift) };
  if (verdict.kind === "drifted") return { reason: "drift", message: failures[0] ?? driftHeadline(verdict.drift) };
  // An error that a retry got past is only a step.
  const last = made.findLast(({ kind, provenance }) => kind === "model" && provenance !== "recorded");
  if (last?.failure === undefined) return undefined;
  const message = [`The provider failed at step ${last.step}: ${last.failure}`, settingAdvice(last)];
  return { reason: "provider-error", message: message.filter(Boolean).join(" ") };
}

/** Why an edit reached neither a model nor the agent, if so. The child then says nothing about it. */
export function unappliedEdit(
  settings: ForkSettings,
  transform: TransformRequest | undefined,
  made: Step[],
): string | undefined {
  const replacesAnswer = hasAnswerEdits(settings.answer);
  if (replacesAnswer && made[0]?.provenance !== "edited") return `the answer of step ${settings.at} was not replaced`;
  if (!hasRequestEdits(settings.request) && !transform) return undefined;
  // A replaced answer is not asked for, so the edits that begin there must reach a later call.
  const wasSent = (step: Step) => isModelCall(step) && (step.provenance !== "recorded" || settings.paid?.length);
  const sent = made.slice(Number(replacesAnswer)).filter(wasSent);
  if (sent.length === 0) return `no model call was made from step ${settings.at} on`;
  const beganEarlier = replacesAnswer && made[0]?.edits !== undefined;
  const tookIt = ({ edits, payload }: Step) =>
    beganEarlier ? (payload?.originalBody ?? settings.request.provider) : edits;
  return sent.some(tookIt) ? undefined : `none of the model calls after step ${settings.at} could take it`;
}

/** For a caller that has no use for a fork which was stopped. */
export function stoppedError({ reason, message }: Stopped, childId: string): RewindError {
  const code = reason === "provider-error" ? "PROVIDER_ERROR" : "DRIFT";
  return new RewindError(code, `${message} What it had is in "${childId}".`);
}

/** Whether the budget lowered the call's limit on tokens. The answer may still have fitted. */
export function wasLimitedByBudget({ adjustments = [] }: Step): boolean {
  return adjustments.some(({ change }) => change === BUDGET_LIMIT.change);
}

export function wasCutByBudget(step: Step): boolean {
  return (
    wasLimitedByBudget(step) &&
    (readResponse(step)?.messages.some(({ finish_reason }) => finish_reason === "length") ?? false)
  );
}
