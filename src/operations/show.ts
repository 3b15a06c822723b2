import { selectStep } from "../inspect/select-step.js";
import { stepDetail } from "../inspect/step-detail.js";
import { stepInput } from "./inputs.js";
import { openWithSelector } from "./open-session.js";
import { defineOperation } from "./operation.js";

export const show = defineOperation({
  name: "show",
  summary: "Show one step whole: its request and its response",
  effects: "reads",
  input: stepInput,
  async run({ session: given, ...choice }, context) {
    const { session, selector } = await openWithSelector(given, context);
    return stepDetail(selectStep(session, choice, { selector }), session);
  },
});
