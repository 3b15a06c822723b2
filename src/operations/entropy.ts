import * as z from "zod";
import { ENTROPY_SOURCES, entropyDraw } from "../inspect/entropy.js";
import { stepInput } from "./inputs.js";
import { openWithSelector } from "./open-session.js";
import { defineOperation } from "./operation.js";

export const entropy = defineOperation({
  name: "entropy",
  summary: "List the times, random values and ids that were drawn",
  effects: "reads",
  input: stepInput.extend({ source: z.enum(ENTROPY_SOURCES).optional() }),
  async run({ session: given, ...choice }, context) {
    const { session, selector } = await openWithSelector(given, context);
    return entropyDraw(session, choice, { selector });
  },
});
