import * as z from "zod";
import { assertInput } from "../base/assertions.js";
import { safeLine } from "../base/safe-text.js";
import { erase } from "../catalog/erasing/erase.js";
import { type Deleted, type Deletion, planDeletion } from "../catalog/erasing/plan-deletion.js";
import { inboxPath } from "../catalog/received/segments.js";
import { listInput } from "./list.js";
import { defineOperation, type OperationContext } from "./operation.js";

interface DeleteContext extends OperationContext {
  /** Asked before anything is deleted. If it declines, the result is that of a dry run. */
  confirm?(deletion: Deletion): Promise<boolean>;
}

export const deleteSessions = defineOperation({
  name: "delete",
  summary: "Erase sessions, and all that was made from them",
  effects: "writes",
  // A misspelt filter that was left out would choose more sessions.
  input: listInput
    .extend({ sessions: z.array(z.string()).readonly().optional(), dryRun: z.boolean().optional() })
    .strict(),
  async run({ sessions = [], dryRun, sort, ...chosen }, { store, confirm, onEvent }: DeleteContext): Promise<Deleted> {
    const { where = [], ...others } = chosen;
    const narrows = Object.keys(where).length > 0 || Object.values(others).some(Boolean);
    assertInput(sessions.length > 0 || narrows, "Say what to delete.", "Give the ids of sessions, or a filter.");
    // An order chooses nothing, except with a limit.
    const filter = chosen.limit === undefined ? chosen : { ...chosen, sort };
    const { erasure, deletion } = await planDeletion(store, sessions, filter);
    const goesOn = !dryRun && (deletion.sessions.length === 0 || (await confirm?.(deletion)) !== false);
    for (const name of goesOn ? await erase(store, erasure) : [])
      deletion.kept.push({ id: inboxPath(name), reason: "it is damaged or keeps growing. Run this again" });
    for (const { id, reason } of deletion.kept)
      onEvent({ type: "warning", message: `Kept "${safeLine(id)}": ${reason.replace(/\.$/, "")}.` });
    return { dryRun: !goesOn, ...deletion };
  },
});
