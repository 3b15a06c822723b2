import { textOf, toolCallsOf } from "../../providers/messages.js";
import type { Provenance, Step } from "../../session/step.js";
import { readResponse } from "../../session/step-content.js";
import type { StepKind } from "../../session/step-kinds.js";
import { costOf } from "../cost.js";
import { fieldsOf } from "./fields.js";

/** Which step it is, and what it took. What is unknown is null. */
export interface StepMeasures {
  step: number;
  kind: StepKind;
  name: string;
  site: string | null;
  provenance: Provenance;
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
  durationMs: number;
}

/** What came of a step: one column of a side-by-side view. */
export interface StepOutline extends StepMeasures {
  provider: string | null;
  /** The model's text, or the result of a call that is not to a model. */
  text: string;
  toolCalls: { name: string; arguments: unknown }[];
  stopReason: string | null;
  error: string | null;
}

export async function measureStep(step: Step): Promise<StepMeasures> {
  return {
    step: step.step,
    kind: step.kind,
    name: step.name,
    site: step.site ?? null,
    provenance: step.provenance,
    inputTokens: step.usage.inputTokens ?? null,
    outputTokens: step.usage.outputTokens ?? null,
    costUsd: await costOf(step),
    durationMs: Math.round(step.durationMs * 10) / 10,
  };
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
