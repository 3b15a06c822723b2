import { stringAttribute } from "../../exporters/span.js";
import { GenAi } from "../conventions/gen-ai-attributes.js";
import type { Step } from "./step.js";

/**
 * Every poll and resumed stream of a finished response repeats its usage. This leaves the usage on the first step that
 * reports it, if the session made that response. The other steps get zeros, since absent counts would mean "unknown".
 */
export function countPollsOnce(steps: readonly Step[]): void {
  /** The steps that began a response which has not reported its usage yet, by the response's id. */
  const running = new Map<string | undefined, Step>();
  for (const step of steps) {
    const method = step.kind === "model" ? step.payload?.http?.method : undefined;
    if (!method) continue;
    const id = stringAttribute(step.span, GenAi.responseId);
    // A response that is still running may report zeros.
    const isReported = Boolean(step.usage.inputTokens || step.usage.outputTokens);
    if (method !== "GET") {
      if (!isReported && id !== undefined) running.set(id, step);
      continue;
    }
    const creation = isReported ? running.get(id) : undefined;
    if (creation) running.delete(id);
    (creation ?? step).usage = { inputTokens: 0, outputTokens: 0 };
  }
}
