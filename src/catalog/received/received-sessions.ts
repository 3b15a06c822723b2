/** The sessions that exist only as traces in a store's inbox. Each function sees it as it stood at one moment. */
import type { Damage } from "../../../exporters/format/lines.js";
import { wasRead } from "../../../exporters/format/salvage.js";
import { segmentBytes } from "../../../exporters/format/segment-writer.js";
import { lostMarker } from "../../../exporters/lost-spans.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { INBOX_FOLDER } from "../../../exporters/stores/directory-inbox.js";
import type { Store } from "../../../exporters/stores/store.js";
import { APIS } from "../../providers/registry.js";
import { readSession, type Session, sessionOf } from "../../session/session.js";
import type { Bounds } from "../list-filter.js";
import type { Indexed } from "../summary-index.js";
import { readMarks } from "./erasure-marks.js";
import { foldLogs } from "./fold-logs.js";
import { type Database, keyOf, LIST } from "./index/database.js";
import { type Purpose, withDatabase } from "./index/open.js";
import { type SessionEntry, segmentDamage, updateSessions } from "./index/sessions.js";
import { allSpending, summariesWithin, updateSummaries } from "./index/summaries.js";
import { type SegmentEntry, traceRows, updateTraces } from "./index/traces.js";
import { nameKey } from "./join-traces.js";
import { SegmentGone, SegmentReader, type TraceContent } from "./segments.js";

const ATTEMPTS = 3;

export type ReceivedSession = SessionEntry & { open(): Promise<Session> };

/** `names` are ids, labels or trace ids, and `prefix` begins an id. More sessions than were asked for may be given. */
export type Lookup = { names: string[]; prefix?: string } | { newest: number };

type Snapshot = { db: Database; reader: SegmentReader; marked: string[]; damage: Damage[] };

/** Earliest first, and all of them when there is no lookup. Damage can hide whole sessions, so pass it on with them. */
export function findReceived(store: Store, lookup?: Lookup) {
  return withIndex(store, async ({ db, reader, damage }) => ({
    sessions: sessionsOf(db, lookup).map((entry) => openable(entry, store, reader)),
    damage,
  }));
}

/** The sessions and the traces, or else only those with these trace ids. `erasing` are traces to treat as marked. */
export function readInbox(store: Store, only?: string[], erasing: string[] = []) {
  const work = async ({ db, reader, marked }: Snapshot) => {
    const rows = only ? traceRows(db, `name IN ${LIST}`, only) : traceRows(db, "1");
    const parts = new Map(rows.map(({ entry }) => [entry.traceId, Object.keys(entry.parts)]));
    const namesOf = (traceIds: string[]) => [...new Set(traceIds.flatMap((id) => parts.get(id) ?? []))];
    const sql = `SELECT entry AS value FROM segments WHERE name IN ${LIST}`;
    const segments = new Map(db.values<SegmentEntry>(sql, namesOf([...parts.keys()])).map((one) => [one.name, one]));
    const isMarked = new Set(marked);
    return {
      sessions: sessionsOf(db, only && { names: only }).map((entry) => openable(entry, store, reader)),
      traces: rows.flatMap(({ entry }) => (isMarked.has(entry.traceId) ? [] : entry)),
      /** The segments that hold any of these traces, even one that a prune has marked. */
      holders: (traceIds: string[]) => namesOf(traceIds).flatMap((name) => segments.get(name) ?? []),
      /** The spans and log records of each trace, as they were received, up to any damage. */
      read: (traceIds: string[]) =>
        reader.each(
          traceIds.map((id) => ({ traceIds: [id], segments: namesOf([id]) })),
          "verified",
        ),
    };
  };
  return withIndex(store, work, "reading", erasing);
}

/** Takes the sessions that may be within the bounds, newest first, for as long as `take` asks for more. */
export function listReceived<Taken>(
  store: Store,
  bounds: Bounds,
  take: (listed: Iterable<[SessionEntry, Indexed]>) => Taken,
  { spending = false } = {},
) {
  return withIndex(store, async (snapshot) => {
    const { db, reader, damage } = snapshot;
    const unreadable = await summarize(snapshot, store);
    return {
      taken: take(summariesWithin(db, bounds, locationOf(store))),
      spending: spending ? allSpending(db) : [],
      unreadable,
      damage,
      /** For looking at many sessions at once. They come in no order, and have no files. */
      async *openEach<Entry extends SessionEntry>(entries: Entry[]): AsyncGenerator<[Entry, Session]> {
        for await (const [entry, content] of reader.each(entries)) yield [entry, view(entry, content, store)];
      },
    };
  });
}

/** Does all the work that a reader would otherwise have to. */
export async function updateIndex(store: Store): Promise<void> {
  await withIndex(store, (snapshot) => summarize(snapshot, store), "updating");
}

/** Call it when an erasure's segments are gone, and its marks are still there. */
export async function scrubIndex(store: Store): Promise<void> {
  await withIndex(store, async () => {}, "erasing");
}

function summarize({ db, reader }: Snapshot, store: Store) {
  return updateSummaries(db, reader, (entry, content) => view(entry, content, store));
}

async function withIndex<Result>(
  store: Store,
  work: (snapshot: Snapshot) => Promise<Result>,
  purpose: Purpose = "reading",
  erasing: string[] = [],
): Promise<Result> {
  const update = async (db: Database) => {
    for (let attempt = 1; ; attempt++) {
      try {
        const reader = new SegmentReader(store);
        // A prune may end, or begin, while the segments are being read.
        const before = [...erasing, ...(await readMarks(store)).traceIds];
        await updateTraces(db, await store.inbox.segments(), reader, before);
        const [marks, recordedIds] = await Promise.all([readMarks(store), store.list()]);
        const marked = [...new Set([...before, ...marks.traceIds])];
        updateSessions(db, recordedIds, marked);
        return await work({ db, reader, marked, damage: [...segmentDamage(db).values()] });
      } catch (error) {
        if (!(error instanceof SegmentGone) || attempt === ATTEMPTS) throw error;
      }
    }
  };
  return withDatabase(store, update, purpose);
}

function sessionsOf(db: Database, lookup?: Lookup): SessionEntry[] {
  const select = (rest: string, ...values: (string | number | number[])[]) =>
    db
      .values<SessionEntry>(`SELECT content AS value FROM sessions ${rest}`, ...values)
      .sort((a, b) => a.startMs - b.startMs || a.id.localeCompare(b.id));
  if (!lookup) return select("");
  if ("newest" in lookup) return select("ORDER BY start DESC, name DESC LIMIT ?", lookup.newest);
  const named = `id IN (SELECT session FROM links JOIN members USING (trace) WHERE key IN ${LIST})`;
  // Every character of an id comes before the tilde, so no id begins with one.
  const { names, prefix = "~" } = lookup;
  return select(`WHERE ${named} OR name BETWEEN ? AND ?`, names.map(nameKey).map(keyOf), prefix, `${prefix}~`);
}

/** The spans are written as one unsealed segment, so that whatever reads a stored session can read this one too. */
function openable(entry: SessionEntry, store: Store, reader: SegmentReader): ReceivedSession {
  const open = async () => {
    const content = await reader.read(entry);
    const header = { session: entry.id, role: "open", createdAt: new Date(entry.startMs) } as const;
    const bytes = segmentBytes(header, (writer) => {
      for (const span of spansOf(entry, content)) writer.write(span);
    });
    const segments = [{ name: "received.jsonl", bytes }];
    return readSession({ ...filesOf(entry, content, store), segments }, APIS);
  };
  return { ...entry, open };
}

/** The same session with no files, at half the cost. */
function view(entry: SessionEntry, content: TraceContent, store: Store): Session {
  const files = filesOf(entry, content, store);
  const { damage } = files.received;
  const integrity = damage ? ({ state: "altered", ...damage } as const) : ({ state: "open-ended" } as const);
  const createdAt = new Date(entry.startMs).toISOString();
  return sessionOf({ files, createdAt, integrity, spans: spansOf(entry, content) }, APIS);
}

function filesOf({ id, damage }: SessionEntry, content: TraceContent, store: Store) {
  return { id, location: locationOf(store), segments: [], received: { damage: content.damage ?? damage } };
}

function locationOf(store: Store): string {
  return `${store.location}/${INBOX_FOLDER}`;
}

function spansOf({ losses }: SessionEntry, { spans }: TraceContent): StoredSpan[] {
  const markers = losses.map(({ traceId, lost = 0, startMs }) => {
    const ids = Array.from({ length: lost }, (_, at) => `${traceId}-${at}`);
    return lostMarker(traceId, ids, startMs);
  });
  return foldLogs([...spans.filter(wasRead), ...markers]);
}
