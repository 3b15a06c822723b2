import { messageOf } from "../../exporters/errors.js";
import type { Store } from "../../exporters/stores/store.js";
import { idsNewestFirst, openStored } from "./locate.js";
import { exitedBadly, type SessionSummary, summarize } from "./summary.js";

export interface ListFilter {
  /** Only this many, the newest. */
  limit?: number;
  /** Only sessions with a failed step, a failed exit or damage. */
  errors?: boolean;
}

export interface Listing {
  /** Newest first, with forks under their parents. */
  sessions: SessionSummary[];
  unreadable: { id: string; reason: string }[];
}

export async function listSessions(store: Store, { limit = Infinity, errors }: ListFilter = {}): Promise<Listing> {
  const sessions: SessionSummary[] = [];
  const unreadable: Listing["unreadable"] = [];
  for (const id of await idsNewestFirst(store)) {
    if (sessions.length >= limit) break;
    try {
      const summary = await summarize(await openStored(id, store));
      if (!errors || wentWrong(summary)) sessions.push(summary);
    } catch (error) {
      unreadable.push({ id, reason: messageOf(error) });
    }
  }
  return { sessions: forksUnderParents(sessions), unreadable };
}

function wentWrong(summary: SessionSummary): boolean {
  return summary.totals.errors > 0 || summary.integrity === "altered" || exitedBadly(summary);
}

function forksUnderParents(newestFirst: SessionSummary[]): SessionSummary[] {
  const ids = new Set(newestFirst.map(({ id }) => id));
  const forks = new Map<string, SessionSummary[]>();
  for (const summary of newestFirst) {
    if (summary.parent) forks.set(summary.parent.id, [summary, ...(forks.get(summary.parent.id) ?? [])]);
  }
  const ordered = new Set<SessionSummary>();
  const place = (summary: SessionSummary) => {
    if (ordered.has(summary)) return;
    ordered.add(summary);
    for (const fork of forks.get(summary.id) ?? []) place(fork);
  };
  const roots = newestFirst.filter(({ parent }) => !parent || !ids.has(parent.id));
  // Renaming can leave sessions that are each other's parent, and so under no root.
  for (const summary of [...roots, ...newestFirst]) place(summary);
  return [...ordered];
}
