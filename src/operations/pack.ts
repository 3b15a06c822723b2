import * as z from "zod";
import { packSession, unpackSession } from "../catalog/packing.js";
import { summarize } from "../inspect/summary.js";
import { redactionInput, scanRules } from "./inputs.js";
import { openSelected } from "./open-session.js";
import { defineOperation } from "./operation.js";

export { PACK_LIMITS } from "../../exporters/pack/pack-format.js";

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

export const unpack = defineOperation({
  name: "unpack",
  summary: "Add the session in a pack to the store",
  effects: "writes",
  input: z.object({ file: z.string(), id: z.string().optional() }),
  async run({ file, id }, { store, onEvent }) {
    const summary = await summarize(await unpackSession(file, store, id));
    const message = `Session "${summary.id}" is unsealed: its run was killed or had not ended.`;
    if (summary.integrity === "unsealed") onEvent({ type: "warning", message });
    return summary;
  },
});
