import * as z from "zod";
import type { ListedSession } from "../catalog/findings.js";
import { SORT_KEYS } from "../catalog/list-order.js";
import { listSessions } from "../catalog/listing.js";
import { FINDING_KINDS } from "../inspect/findings/detect.js";
import { wholeNumber } from "./inputs.js";
import { defineOperation, type OperationContext } from "./operation.js";

const time = z.union([z.string(), z.date()], "it must be a text or a date");
const conditions = z.union(
  [z.array(z.string()).readonly(), z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]))],
  "it must be a list of KEY=VALUE texts, or an object of texts, numbers and booleans",
);

export const listInput = z
  .object({
    since: time,
    until: time,
    where: conditions,
    grep: z.string(),
    errors: z.boolean(),
    finding: z.string().describe(`One of ${FINDING_KINDS.join(", ")}, or the id of a group from triage`),
    minSteps: wholeNumber,
    sort: z.enum(SORT_KEYS),
    limit: wholeNumber,
  })
  .partial();

export const list = defineOperation({
  name: "list",
  summary: "List sessions, newest first, with forks under their parents",
  effects: "reads",
  input: listInput,
  async run(filter, context): Promise<ListedSession[]> {
    const { sessions, findings, unreadable } = await listSessions(context.store, filter);
    warnOfUnreadable(unreadable, context);
    for (const { id } of sessions.filter(({ integrity }) => integrity === "altered")) {
      const next = { operation: "verify", input: { session: id } };
      context.onEvent({ type: "warning", message: `Session "${id}" was altered.`, next });
    }
    return sessions.map((one) => (findings.has(one.id) ? { ...one, findings: findings.get(one.id) } : one));
  },
});

export function warnOfUnreadable(unreadable: { id: string; reason: string }[], { onEvent }: OperationContext): void {
  for (const { id, reason } of unreadable) {
    onEvent({ type: "warning", message: `Session "${id}" cannot be read: ${reason}` });
  }
}
