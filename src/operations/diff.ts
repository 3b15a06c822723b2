import * as z from "zod";
import { assertInput } from "../base/assertions.js";
import { diffSessions } from "../inspect/diff/diff-sessions.js";
import { diffSteps } from "../inspect/diff/diff-steps.js";
import { selectStep } from "../inspect/select-step.js";
import { stepInput, wholeNumber } from "./inputs.js";
import { openWithSelector } from "./open-session.js";
import { defineOperation } from "./operation.js";

/** With `other`, it compares two sessions, or the chosen step of each. Without, `step` and `otherStep` of one session. */
export const diff = defineOperation({
  name: "diff",
  summary: "Compare two sessions, or two steps of one",
  effects: "reads",
  input: stepInput.extend({ other: z.string().optional(), otherStep: wholeNumber.optional() }),
  async run({ session, other, step, site, otherStep }, context) {
    const isOnePair = (other === undefined) !== (otherStep === undefined);
    assertInput(isOnePair, "Give two sessions, or one session and two step numbers.");
    const a = await openWithSelector(session, context);
    const b = other === undefined ? a : await openWithSelector(other, context);
    if ((step ?? site ?? otherStep) === undefined) return diffSessions(a.session, b.session);
    return diffSteps(
      selectStep(a.session, { step, site }, { selector: a.selector }),
      selectStep(b.session, { step: otherStep ?? step, site }, { selector: b.selector }),
      [a.session, b.session],
    );
  },
});
