import { groupBy } from "../base/groups.js";
import { enclosingTools, type Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { perSession } from "./per-session.js";

const byEnclosing = perSession((session) => groupBy(session.steps, (step) => enclosingTools(session, step)[0]));

/** The calls made directly inside a tool or a command, or, given none, inside nothing. */
export function stepsInside(session: Session, step: Step | undefined): Step[] {
  return byEnclosing(session).get(step) ?? [];
}
