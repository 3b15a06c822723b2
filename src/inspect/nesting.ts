import { groupBy } from "../base/groups.js";
import { enclosingTools, type Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { perSession } from "./per-session.js";

const byEnclosing = perSession((session) => groupBy(session.steps, (step) => enclosingTools(session, step)[0]));

/** The calls made directly inside a tool or a command, or, given none, inside nothing. */
export function stepsInside(session: Session, step: Step | undefined): Step[] {
  return byEnclosing(session).get(step) ?? [];
}

/** The steps in order, with the calls made inside another moved to straight after it. `depth` counts those around. */
export function nestedSteps(session: Session, within?: Step, depth = 0): { step: Step; depth: number }[] {
  return stepsInside(session, within).flatMap((step) => [{ step, depth }, ...nestedSteps(session, step, depth + 1)]);
}
