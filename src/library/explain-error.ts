import { type Advice, commandFor } from "../base/advice.js";
import { messageOf, RewindError } from "../base/errors.js";
import { safeText } from "../base/safe-text.js";
import { DriftError } from "../engine/drift.js";
import { driftText, reportDrift } from "../engine/drift-report.js";

const MAX_CAUSES = 10;

/** The report that the command line would print: what happened, and what to do next. It looks through SDKs' wrapping. */
export function explainRewindError(error: unknown): string {
  let cause = error;
  for (let depth = 0; cause instanceof Error && depth <= MAX_CAUSES; depth++) {
    if (cause instanceof RewindError) return safeText(explain(cause));
    cause = cause.cause;
  }
  return safeText(messageOf(error));
}

function explain(error: RewindError): string {
  // Whoever imports the library has the package in their project, which does not put it on their PATH.
  const withNpx = (advice: Advice) => `npx ${commandFor(advice)}`;
  if (error instanceof DriftError)
    return driftText(reportDrift(error.drift, { selector: error.selector }), undefined, withNpx);
  return error.next && !error.message.includes(error.next) ? `${error.message}\nnext: ${error.next}` : error.message;
}

/** Makes a drift's message the whole report, since a test runner shows only that. */
export function withReport(error: unknown, advice?: string): unknown {
  if (!(error instanceof DriftError)) return error;
  // The stack is read first, since V8 may write its heading only then.
  const { message, cause, stack } = error;
  const report = explainRewindError(cause ? new Error(message) : error);
  error.message = advice ? `${report}\n\n${advice}` : report;
  error.stack = stack?.replace(message, () => error.message);
  return error;
}
