import { describeDamage } from "../../exporters/format/session-reader.js";
import type { Store } from "../../exporters/stores/store.js";
import { messageOf } from "../base/errors.js";
import { groupBy } from "../base/groups.js";
import type { SessionSummary } from "../inspect/summary.js";
import type { Session } from "../session/session.js";
import { newestFirst, readCatalog } from "./catalog.js";
import { findingsOf, findingTest } from "./findings.js";
import { type ListFilter, sessionTest } from "./list-filter.js";
import { LARGEST_FIRST } from "./list-order.js";
import { type Indexed, readSummaryIndex } from "./summary-index.js";

const UNKNOWN_VALUES = {
  id: "*",
  reason:
    "some sessions hold that attribute redacted with another key. Set REWIND_REDACTION_KEY as it was when recording.",
};

/**
 * The sessions come in the filter's order. `forks: false` leaves out every session that has a parent, before the limit
 * applies. With `findings: true` or a filter by finding, the result has each session's findings that pass that filter.
 */
export async function listSessions(
  store: Store,
  filter: ListFilter = {},
  { forks = true, findings = false, grepsIds = false } = {},
) {
  const { sort = "time", limit = Infinity, finding } = filter;
  let hasUnknown = false;
  const passes = sessionTest(filter, () => (hasUnknown = true), grepsIds);
  const isWanted = finding === undefined ? undefined : findingTest(finding);
  const index = await readSummaryIndex(store);
  const catalog = await readCatalog(store);
  const unreadable = catalog.damage.map((damage) => ({
    id: damage.segment,
    reason: `received spans are damaged, so sessions may be missing. ${describeDamage(damage)}.`,
  }));
  const passing: Indexed[] = [];
  const hasEnough = () => sort === "time" && !isWanted && passing.length >= limit;
  // A cost outlier is one among all the sessions, whichever of them are asked for.
  const readsAll = findings || isWanted !== undefined;
  for (const entry of await newestFirst(catalog, store, index)) {
    if (hasEnough() && !readsAll) break;
    try {
      let opened: Promise<Session> | undefined;
      const open = () => (opened ??= entry.open());
      const indexed = index.known(entry) ?? (await index.add(entry, await open()));
      const isLeftOut = hasEnough() || (indexed.summary.parent && (!forks || isWanted));
      if (!isLeftOut && (await passes(indexed, open))) passing.push(indexed);
    } catch (error) {
      unreadable.push({ id: entry.id, reason: messageOf(error) });
    }
  }
  if (hasUnknown) unreadable.push(UNKNOWN_VALUES);
  const baselines = await index.save(catalog.entries, { isWhole: readsAll || !hasEnough() });

  const wantedOf = (indexed: Indexed) => findingsOf(indexed, baselines).filter(isWanted ?? Boolean);
  const found = new Map(readsAll ? passing.map((indexed) => [indexed.summary.id, wantedOf(indexed)]) : []);
  const chosen = passing.map(({ summary }) => summary).filter(({ id }) => !isWanted || found.get(id)?.length);
  const first = (sort === "time" ? chosen : chosen.sort(LARGEST_FIRST[sort])).slice(0, limit);
  return { sessions: sort === "time" ? forksUnderParents(first) : first, findings: found, baselines, unreadable };
}

function forksUnderParents(byAge: SessionSummary[]): SessionSummary[] {
  const ids = new Set(byAge.map(({ id }) => id));
  const forks = groupBy(byAge.toReversed(), ({ parent }) => parent?.id);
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
