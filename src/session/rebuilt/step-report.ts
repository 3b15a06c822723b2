import type { Step } from "../step.js";
import type { StepKind } from "../step-kinds.js";

/** What replay can do with one step that was rebuilt from spans. */
export interface RebuiltStepReport {
  step: number;
  kind: StepKind;
  name: string;
  convention: string;
  servable: boolean;
  /** Why it cannot be served, and the setting that would fix that. */
  problem: string | null;
  repaired: string | null;
  caveat: string | null;
  /** What the spans did not keep, so that a change to it is not seen as drift. */
  unchecked: string[];
}

export function reportRebuiltSteps(steps: readonly Step[]): RebuiltStepReport[] {
  return steps.flatMap(({ step, kind, name, problem, rebuilt }) => {
    if (!rebuilt) return [];
    const { convention, kept, tool, repaired = null, caveat = null } = rebuilt;
    const lacksResult = tool && !tool.hasResult && tool.error === undefined;
    const reason = problem ?? (lacksResult ? "its span holds no result" : null);
    const known = tool
      ? { arguments: kept.input }
      : { messages: kept.input, "system prompt": kept.system, "tool definitions": kept.tools };
    const unchecked = Object.entries(known).flatMap(([what, isKept]) => (isKept ? [] : [what]));
    return [{ step, kind, name, convention, servable: reason === null, problem: reason, repaired, caveat, unchecked }];
  });
}
