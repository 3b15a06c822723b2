import * as z from "zod";
import { packSession } from "../catalog/packing.js";
import { openSelected } from "./open-session.js";
import { defineOperation } from "./operation.js";
import { redactionInput, scanRules } from "./redaction-input.js";

export const pack = defineOperation({
  name: "pack",
  summary: "Write a session as one shareable file, scanned for secrets",
  effects: "writes",
  input: redactionInput.extend({ session: z.string(), file: z.string(), force: z.boolean().optional() }),
  async run({ session: selector, file, force, ...redaction }, context) {
    const rules = scanRules(redaction, context);
    const session = await openSelected(selector, context);
    const result = packSession(session, file, { rules, force, env: context.env });
    if (session.integrity.state === "unsealed") {
      context.onEvent({ type: "warning", message: `Session "${session.id}" is unsealed, and so is its pack.` });
    }
    return result;
  },
});
