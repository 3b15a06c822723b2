import { textOf, toolCallsOf } from "../../providers/messages.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { readResponse } from "../../session/step-content.js";
import { differingStepFiles, type FilesOnEachSide } from "../changed-files.js";
import { roundUsd } from "../cost.js";
import { measureStep } from "../step-measures.js";
import { type Change, changeOf, differingFields } from "./changes.js";
import { fieldsOf } from "./fields.js";

export interface StepDiff {
  same: boolean;
  a: StepOutline;
  b: StepOutline;
  changes: Change[];
  /** The files that the two did not change in the same way. */
  files: FilesOnEachSide;
  delta: MeasureChange;
}

/**
 * Every difference in what two steps asked and got. They may come from different sessions, or different APIs.
 * Given their `sessions`, it also compares the files that they changed.
 */
export async function diffSteps(stepA: Step, stepB: Step, sessions?: [Session, Session]): Promise<StepDiff> {
  const changes = differingFields(stepA, stepB).map(changeOf);
  const [a, b] = [await outlineStep(stepA), await outlineStep(stepB)];
  const files = sessions ? differingStepFiles(sessions[0], stepA, sessions[1], stepB) : { a: [], b: [] };
  return { same: changes.length + files.a.length + files.b.length === 0, a, b, changes, files, delta: deltaOf(a, b) };
}

/** The second minus the first. Null when either is unknown. */
export interface MeasureChange {
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
}

export function deltaOf(a: MeasureChange, b: MeasureChange): MeasureChange {
  const change = (key: keyof MeasureChange) => (a[key] === null || b[key] === null ? null : roundUsd(b[key] - a[key]));
  return { inputTokens: change("inputTokens"), outputTokens: change("outputTokens"), costUsd: change("costUsd") };
}

/** A step's result: one column of a side-by-side view. */
export type StepOutline = Awaited<ReturnType<typeof outlineStep>>;

async function outlineStep(step: Step) {
  const response = readResponse(step);
  const answer = response?.messages[0];
  const result = () => fieldsOf(step).find(({ label }) => ["result", "response body", "stdout"].includes(label))?.text;
  return {
    ...(await measureStep(step)),
    provider: step.vendor ?? null,
    /** The model's text, or the result of a call that is not to a model. */
    text: answer ? textOf(answer) : (result() ?? ""),
    toolCalls: answer ? toolCallsOf(answer).map((call) => ({ name: call.name, arguments: call.arguments })) : [],
    stopReason: answer?.finish_reason ?? null,
    error: step.failure ?? response?.error?.message ?? null,
  };
}
