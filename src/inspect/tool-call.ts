import type { Session } from "../session/session.js";
import { type SelectOptions, type StepChoice, selectStep } from "./select-step.js";
import { type StepDetail, stepDetail } from "./step-detail.js";

export interface ToolChoice extends StepChoice {
  name?: string;
}

/** A tool's step. `args` and `result` are encoded values: plain JSON, with a `$type` on what JSON cannot hold. */
export interface ToolCall extends StepDetail {
  args: unknown;
  /** For a generator, the list of what it yielded. Null when the tool threw or never finished. */
  result: unknown;
}

/** With nothing chosen, the session must have just one tool call. */
export async function toolCall(
  session: Session,
  { name, ...choice }: ToolChoice = {},
  options: SelectOptions = {},
): Promise<ToolCall> {
  const detail = await stepDetail(selectStep(session, choice, { ...options, kind: "tool", name }), session);
  return { ...detail, args: detail.values?.input ?? null, result: detail.values?.output ?? null };
}
