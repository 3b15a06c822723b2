/** The forks that a report holds. */

import type { Store } from "../../../exporters/stores/store.js";
import { openStored } from "../../catalog/catalog.js";
import { forksOf } from "../../catalog/forks.js";
import { diffSessions } from "../../inspect/diff/diff-sessions.js";
import { previewMessage } from "../../inspect/preview.js";
import type { SessionSummary } from "../../inspect/summary.js";
import type { Session } from "../../session/session.js";
import { readResponse } from "../../session/step-content.js";
import type { ReportedFork } from "./static-page.js";

/** A search leaves dozens, and each is about as large as the session. */
const MAX_FORKS = 20;

/** Each fork is followed by its own. Where there are too many, the newest are kept. `redact` makes the copy to show. */
export async function reportedForks(root: Session, store: Store, redact: (session: Session) => Session) {
  const forks: ReportedFork[] = [];
  const seen = new Set([root.id]);
  let leftOut = 0;
  async function addForksOf(parent: Session): Promise<SessionSummary[]> {
    const direct = await forksOf(parent, store);
    const all = direct.filter(({ id }) => !seen.has(id));
    const kept = all.slice(Math.max(0, all.length - (MAX_FORKS + 1 - seen.size)));
    leftOut += all.length - kept.length;
    for (const { id } of kept) seen.add(id);
    for (const { id } of kept) {
      const session = redact(await openStored(id, store));
      forks.push({ session, diff: await diffSessions(parent, session) });
      await addForksOf(session);
    }
    return direct;
  }
  /** All that were made from the root itself, also those that are left out. */
  const direct = await addForksOf(root);
  return { direct, forks, leftOut };
}

export function comparisonOf({ session, diff: { a, b, steps, firstDifference, files } }: ReportedFork) {
  const last = session.steps.findLast(({ kind }) => kind === "model");
  const answer = last && readResponse(last)?.messages[0];
  return {
    id: b.id,
    parent: { id: a.id, step: b.parent?.step ?? 0 },
    /** The labels of what differs at the first step that does. */
    changed: [...new Set(steps[firstDifference?.row ?? -1]?.changes.map(({ label }) => label))],
    stepCount: b.stepCount,
    errors: b.totals.errors,
    files: files.map(({ path }) => path),
    lastAnswer: answer ? previewMessage(answer) : null,
  };
}
