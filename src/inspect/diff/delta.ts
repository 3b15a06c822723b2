import { roundUsd } from "../cost.js";

/** The second minus the first. Null when either is unknown. */
export interface Delta {
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
}

export function deltaOf(a: Delta, b: Delta): Delta {
  const change = (key: keyof Delta) => (a[key] === null || b[key] === null ? null : roundUsd(b[key] - a[key]));
  return { inputTokens: change("inputTokens"), outputTokens: change("outputTokens"), costUsd: change("costUsd") };
}
