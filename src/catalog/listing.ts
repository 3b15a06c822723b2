import { describeDamage } from "../../exporters/format/session-reader.js";
import type { Store } from "../../exporters/stores/store.js";
import { messageOf } from "../base/errors.js";
import { groupBy } from "../base/groups.js";
import type { SessionSummary } from "../inspect/summary.js";
import type { Session } from "../session/session.js";
import { inboxOf, newestFirst, recordedEntries } from "./catalog.js";
import { findingsOf, findingTest } from "./findings.js";
import { type Bounds, type ListFilter, sessionTest, type Verdict } from "./list-filter.js";
import { LARGEST_FIRST } from "./list-order.js";
import type { SessionEntry } from "./received/index/sessions.js";
import { type Indexed, readSummaryIndex, saveBaselines } from "./summary-index.js";

/** `enough` is how many of the newest that pass are needed. With `isWhole`, every session is looked at all the same. */
type Choice = { test(indexed: Indexed): Verdict; enough: number; isWhole: boolean };
type Passing = { indexed: Indexed; time: number };
type Unreadable = { id: string; reason: string };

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
  const { test, bounds } = sessionTest(filter, () => (hasUnknown = true), grepsIds);
  const isWanted = finding === undefined ? undefined : findingTest(finding);
  const enough = sort === "time" && !isWanted ? limit : Infinity;
  // A cost outlier is one among all the sessions, whichever of them are asked for.
  const readsAll = findings || isWanted !== undefined;
  const isWhole = readsAll || (enough === Infinity && Object.values({ ...filter, sort: "" }).every(isUnset));
  const choice: Choice = {
    test: (indexed) => !(indexed.summary.parent && (!forks || isWanted)) && test(indexed),
    enough,
    isWhole,
  };
  const [recorded, received] = [await chooseRecorded(store, choice), await chooseReceived(store, choice, bounds)];
  const unreadable = [...received.unreadable, ...recorded.unreadable, ...(hasUnknown ? [UNKNOWN_VALUES] : [])];
  const passing = [...recorded.passing, ...received.passing].sort((a, b) => b.time - a.time).map((one) => one.indexed);
  const baselines = isWhole ? await saveBaselines(store, recorded.all, received.spending) : {};
  const wantedOf = (indexed: Indexed) => findingsOf(indexed, baselines).filter(isWanted ?? Boolean);
  const found = new Map(readsAll ? passing.map((indexed) => [indexed.summary.id, wantedOf(indexed)]) : []);
  const chosen = passing.map(({ summary }) => summary).filter(({ id }) => !isWanted || found.get(id)?.length);
  const first = (sort === "time" ? chosen : chosen.sort(LARGEST_FIRST[sort])).slice(0, limit);
  return { sessions: sort === "time" ? forksUnderParents(first) : first, findings: found, baselines, unreadable };
}

function isUnset(value: unknown): boolean {
  return !value || (Array.isArray(value) && value.length === 0);
}

async function chooseRecorded(store: Store, { test, enough, isWhole }: Choice) {
  const index = await readSummaryIndex(store);
  const passing: Passing[] = [];
  const unreadable: Unreadable[] = [];
  for (const { entry, time } of await newestFirst(recordedEntries(index.ids, store), store, index)) {
    if (passing.length >= enough && !isWhole) break;
    try {
      let opened: Promise<Session> | undefined;
      const open = () => (opened ??= entry.open());
      const indexed = index.known(entry.id) ?? (await index.add(entry.id, await open()));
      const verdict = passing.length < enough && test(indexed);
      if (typeof verdict === "function" ? verdict(await open()) : verdict) passing.push({ indexed, time });
    } catch (error) {
      unreadable.push({ id: entry.id, reason: messageOf(error) });
    }
  }
  return { passing, unreadable, all: await index.save() };
}

/** Sessions that must be opened are opened after the index has been let go, since that can take minutes. */
async function chooseReceived(store: Store, { test, enough, isWhole }: Choice, bounds: Bounds) {
  const take = (listed: Iterable<[SessionEntry, Indexed]>) => {
    const taken: (SessionEntry & { indexed: Indexed; verdict: Verdict })[] = [];
    let sure = 0;
    for (const [entry, indexed] of listed) {
      if (sure >= enough) break;
      const verdict = test(indexed);
      if (verdict) taken.push({ ...entry, indexed, verdict });
      if (verdict === true) sure++;
    }
    return taken;
  };
  const inbox = await (await inboxOf(store))?.listReceived(store, bounds, take, { spending: isWhole });
  if (!inbox) return { passing: [], unreadable: [], spending: [] };
  const { taken, spending, damage } = inbox;
  const unreadable = damage.map((one) => ({
    id: one.segment,
    reason: `received spans are damaged, so sessions may be missing. ${describeDamage(one)}.`,
  }));
  unreadable.push(...inbox.unreadable);
  const passing: Passing[] = [];
  for (let count = enough; taken.length > 0 && passing.length < enough; count *= 4) {
    const some = taken.splice(0, count);
    for await (const [one, session] of inbox.openEach(some.filter(({ verdict }) => verdict !== true))) {
      try {
        one.verdict = typeof one.verdict === "function" && one.verdict(session);
      } catch (error) {
        unreadable.push({ id: one.id, reason: messageOf(error) });
      }
    }
    for (const { verdict, indexed, startMs } of some) if (verdict === true) passing.push({ indexed, time: startMs });
  }
  return { passing, unreadable, spending };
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
