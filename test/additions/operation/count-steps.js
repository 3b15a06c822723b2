/** An operation that the product does not have, as it would be written in src/operations. */
import * as z from "zod";
import { sessionInput } from "../../../dist/src/operations/inputs.js";
import { openForReading } from "../../../dist/src/operations/open-session.js";
import { defineOperation } from "../../../dist/src/operations/operation.js";

export const countSteps = defineOperation({
  name: "count",
  summary: "Count a session's steps",
  effects: "reads",
  input: sessionInput.extend({ namePrefix: z.string().min(2, "it must have two letters or more").optional() }),
  async run({ session, namePrefix = "" }, context) {
    const { id, steps } = await openForReading(session, context);
    return { id, count: steps.filter(({ name }) => name.startsWith(namePrefix)).length };
  },
});
