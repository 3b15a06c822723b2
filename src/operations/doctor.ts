import { diagnose } from "../inspect/diagnosis.js";
import { sessionInput } from "./inputs.js";
import { openWithSelector } from "./open-session.js";
import { defineOperation } from "./operation.js";

export const doctor = defineOperation({
  name: "doctor",
  summary: "Say what a session holds, and whether it can be replayed",
  effects: "reads",
  input: sessionInput,
  async run(input, context) {
    const { session, selector } = await openWithSelector(input.session, context);
    return diagnose(session, selector);
  },
});
