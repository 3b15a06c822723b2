import { withFlags } from "../../base/advice.js";
import { DriftError } from "../../engine/drift.js";
import { explainRewindError } from "../explain-error.js";

/** All that pytest is to show. The testing functions have made a drift's message the whole report already. */
export function failureText(error: unknown): string {
  return withFlags(error instanceof DriftError ? error.message : explainRewindError(error));
}
