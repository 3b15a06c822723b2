/** The fields with which every view of a step begins. */
import type { Step } from "../session/step.js";
import { costOf } from "./cost.js";

/** What is unknown is null. */
export type StepMeasures = Awaited<ReturnType<typeof measureStep>>;
export type StepIdentity = ReturnType<typeof identifyStep>;

export function identifyStep({ step, kind, name, site, provenance }: Step) {
  return { step, kind, name, site: site ?? null, provenance };
}

export async function measureStep(step: Step) {
  return {
    ...identifyStep(step),
    inputTokens: step.usage.inputTokens ?? null,
    outputTokens: step.usage.outputTokens ?? null,
    costUsd: await costOf(step),
    durationMs: Math.round(step.durationMs * 10) / 10,
  };
}
