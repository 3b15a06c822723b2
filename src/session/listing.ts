import { messageOf } from "../../exporters/errors.js";
import { describeDamage } from "../../exporters/format/session-reader.js";
import type { Store } from "../../exporters/stores/store.js";
import { newestFirst, readCatalog } from "./catalog.js";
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
  const catalog = await readCatalog(store);
  const unreadable = catalog.damage.map((damage) => ({
    id: damage.segment,
    reason: `received spans are damaged, so sessions may be missing. ${describeDamage(damage)}.`,
  }));
  for (const { id, open } of await newestFirst(catalog, store)) {
    if (sessions.length >= limit) break;
    try {
      const summary = await summarize(await open());
      if (!errors || wentWrong(summary)) sessions.push(summary);
    } catch (error) {
      unreadable.push({ id, reason: messageOf(error) });
    }
  }
  return { sessions: forksUnderParents(sessions), unreadable };
}

function wentWrong(summary: SessionSummary): boolean {
  return (
    summary.totals.errors > 0 || summary.integrity === "altered" || exitedBadly(summary) || summary.stopped !== null
  );
}

function forksUnderParents(byAge: SessionSummary[]): SessionSummary[] {
  const ids = new Set(byAge.map(({ id }) => id));
  const forks = new Map<string, SessionSummary[]>();
  for (const summary of byAge) {
    if (summary.parent) forks.set(summary.parent.id, [summary, ...(forks.get(summary.parent.id) ?? [])]);
  }
  const ordered = new Set<SessionSummary>();
  const place = (summary: SessionSummary) => {
    if (ordered.has(summary)) return;
    ordered.add(summary);
    for (const fork of forks.get(summary.id) ?? []) place(fork);
  };
  const roots = byAge.filter(({ parent }) => !parent || !ids.has(parent.id));
  // Renaming can leave sessions that are each other's parent, and so under no root.
  for (const summary of [...roots, ...byAge]) place(summary);
  return [...ordered];
}
