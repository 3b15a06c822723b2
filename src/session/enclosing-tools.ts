import type { Session } from "./session.js";
import type { Step } from "./step.js";

/** Innermost first. A tool begins before the calls inside it, which also rules out a cycle. */
export function enclosingTools(session: Session, step: Step | undefined): Step[] {
  const tool =
    step?.within !== undefined &&
    session.steps.find(({ track, seq }) => track === step.track && seq === step.within && seq < step.seq);
  return tool ? [tool, ...enclosingTools(session, tool)] : [];
}
