import { verifySession } from "../inspect/verification.js";
import { sessionInput } from "./inputs.js";
import { openSelected } from "./open-session.js";
import { defineOperation } from "./operation.js";

export const verify = defineOperation({
  name: "verify",
  summary: "Check a session's hash chain and seal",
  effects: "reads",
  input: sessionInput,
  run: async ({ session }, context) => verifySession(await openSelected(session, context)),
});
