import { stringAttribute } from "../../exporters/span.js";
import { GenAi } from "../conventions/gen-ai-attributes.js";
import { countedUsage } from "../providers/counted-usage.js";
import type { Step } from "./step.js";

/** Leaves a polled response's usage on one step. Its other steps are known to add nothing, which is not "unknown". */
export function countPollsOnce(steps: readonly Step[]): void {
  const calls = steps.flatMap((step) => {
    const method = step.kind === "model" ? step.payload?.http?.method : undefined;
    const response = { id: stringAttribute(step.span, GenAi.responseId), usage: step.usage };
    return method ? [{ step, method, response }] : [];
  });
  if (!calls.some(({ method }) => method === "GET")) return;

  const counted = countedUsage(calls);
  const adds = (index: number) => Boolean(counted[index]?.inputTokens || counted[index]?.outputTokens);
  const countedIds = new Set(calls.flatMap(({ response }, index) => (adds(index) && response.id) || []));
  for (const [index, { step, method, response }] of calls.entries()) {
    const isRepeat = method === "GET" || countedIds.has(response.id ?? "");
    if (isRepeat && !adds(index)) step.usage = { inputTokens: 0, outputTokens: 0 };
  }
}
