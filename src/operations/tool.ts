import * as z from "zod";
import { toolCall } from "../inspect/step-detail.js";
import { stepInput } from "./inputs.js";
import { openWithSelector } from "./open-session.js";
import { defineOperation } from "./operation.js";

export const tool = defineOperation({
  name: "tool",
  summary: "Show a tool call's arguments and result",
  effects: "reads",
  input: stepInput.extend({ name: z.string().optional() }),
  async run({ session: given, ...choice }, context) {
    const { session, selector } = await openWithSelector(given, context);
    return toolCall(session, choice, { selector });
  },
});
