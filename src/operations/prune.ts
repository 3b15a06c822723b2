import * as z from "zod";
import { safeLine } from "../base/safe-text.js";
import { parseAge } from "../base/time-spec.js";
import { pruneStore } from "../catalog/erasing/prune.js";
import { defineOperation } from "./operation.js";

export const prune = defineOperation({
  name: "prune",
  summary: "Delete old sessions",
  effects: "writes",
  input: z.object({ olderThan: z.string(), dryRun: z.boolean().optional() }),
  async run({ olderThan, dryRun }, { store, onEvent }) {
    const cutoff = new Date(Math.max(0, Date.now() - parseAge(olderThan)));
    const pruned = await pruneStore(store, cutoff, { dryRun });
    for (const { id, reason } of pruned.kept)
      onEvent({ type: "warning", message: `Kept "${safeLine(id)}": ${reason}.` });
    return pruned;
  },
});
