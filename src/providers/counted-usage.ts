import type { ModelResponse, Usage } from "./provider.js";

export interface UsageReport {
  /** The HTTP method. A GET fetches a response that was made earlier. */
  method: string;
  response: Pick<ModelResponse, "id" | "usage">;
}

/**
 * What each of a session's calls adds to its totals, in the same order. Every poll and resumed stream of a finished
 * response repeats its usage, so a GET counts only when it is the first to report on a response that the session made.
 */
export function countedUsage(calls: readonly UsageReport[]): Usage[] {
  const awaited = new Set<string>();
  return calls.map(({ method, response: { id, usage } }) => {
    // A response that is still running may report zeros.
    const isReported = Boolean(usage.inputTokens || usage.outputTokens);
    if (method.toUpperCase() === "GET") return isReported && id !== undefined && awaited.delete(id) ? usage : {};
    if (!isReported && id !== undefined) awaited.add(id);
    return usage;
  });
}
