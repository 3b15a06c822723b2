import { messageOf, RewindError } from "../base/errors.js";
import { safeText } from "../base/safe-text.js";
import { DriftError } from "../engine/drift.js";
import { driftText, reportDrift } from "../engine/drift-report.js";

const MAX_CAUSES = 10;

/** The report that the command line would print: what happened, and what to do next. It looks through SDKs' wrapping. */
export function explainRewindError(error: unknown): string {
  const ours = findOurs(error, MAX_CAUSES);
  return safeText(ours ? explain(ours) : messageOf(error));
}

function explain(error: RewindError): string {
  if (error instanceof DriftError) return driftText(reportDrift(error.drift, { selector: error.selector }));
  return error.next && !error.message.includes(error.next) ? `${error.message}\nnext: ${error.next}` : error.message;
}

function findOurs(error: unknown, depth: number): RewindError | undefined {
  if (error instanceof RewindError) return error;
  return error instanceof Error && depth > 0 ? findOurs(error.cause, depth - 1) : undefined;
}
