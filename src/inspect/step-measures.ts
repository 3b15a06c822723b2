/** The fields with which every view of a step begins. */
import type { Step } from "../session/step.js";
import { costOf } from "./cost.js";

export interface StepIdentity extends Pick<Step, "step" | "kind" | "name" | "provenance"> {
  site: string | null;
}

/** What is unknown is null. */
export interface StepMeasures extends StepIdentity {
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
  durationMs: number;
}

export function identifyStep({ step, kind, name, site, provenance }: Step): StepIdentity {
  return { step, kind, name, site: site ?? null, provenance };
}

export async function measureStep(step: Step): Promise<StepMeasures> {
  return {
    ...identifyStep(step),
    inputTokens: step.usage.inputTokens ?? null,
    outputTokens: step.usage.outputTokens ?? null,
    costUsd: await costOf(step),
    durationMs: Math.round(step.durationMs * 10) / 10,
  };
}
