import { textOf, toolCallsOf } from "../../providers/messages.js";
import type { Step } from "../../session/step.js";
import { readResponse } from "../../session/step-content.js";
import { measureStep, type StepMeasures } from "../step-measures.js";
import { fieldsOf } from "./fields.js";

/** A step's result: one column of a side-by-side view. */
export interface StepOutline extends StepMeasures {
  provider: string | null;
  /** The model's text, or the result of a call that is not to a model. */
  text: string;
  toolCalls: { name: string; arguments: unknown }[];
  stopReason: string | null;
  error: string | null;
}

export async function outlineStep(step: Step): Promise<StepOutline> {
  const response = readResponse(step);
  const answer = response?.messages[0];
  const result = () => fieldsOf(step).find(({ label }) => label === "result" || label === "response body")?.text;
  return {
    ...(await measureStep(step)),
    provider: step.vendor ?? null,
    text: answer ? textOf(answer) : (result() ?? ""),
    toolCalls: answer ? toolCallsOf(answer).map((call) => ({ name: call.name, arguments: call.arguments })) : [],
    stopReason: answer?.finish_reason ?? null,
    error: step.failure ?? response?.error?.message ?? null,
  };
}
