import { promptContext } from "../inspect/step-detail.js";
import { stepInput } from "./inputs.js";
import { openWithSelector } from "./open-session.js";
import { defineOperation } from "./operation.js";

export const prompt = defineOperation({
  name: "context",
  summary: "Show the prompt that a model saw (default: the first)",
  effects: "reads",
  input: stepInput,
  async run({ session: given, ...choice }, context) {
    const { session, selector } = await openWithSelector(given, context);
    return promptContext(session, choice, { selector });
  },
});
