import * as z from "zod";
import { unpackSession } from "../catalog/packing.js";
import { summarize } from "../inspect/summary.js";
import { defineOperation } from "./operation.js";

export { PACK_LIMITS } from "../../exporters/pack/pack-format.js";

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
