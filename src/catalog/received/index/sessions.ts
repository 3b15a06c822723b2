/** Keeps the index's rows of sessions up to date, by joining anew only the traces that a change can reach. */
import type { Damage } from "../../../../exporters/format/lines.js";
import { type JoinedTraces, joinTraces, keysOf, nameKey } from "../join-traces.js";
import type { Located } from "../segments.js";
import { type Database, keyOf, LIST } from "./database.js";
import { noteChanged, type TraceEntry, traceRows } from "./traces.js";

const KEYS_AT_ONCE = 2000;

export interface SessionEntry extends JoinedTraces, Located {
  losses: Pick<TraceEntry, "traceId" | "startMs" | "lost">[];
  damage?: Damage;
}

export function segmentDamage(db: Database): Map<string, Damage> {
  return new Map(db.values("SELECT json_array(name, json(damage)) AS value FROM segments WHERE damage NOT NULL"));
}

/** The ids of recorded sessions are not given to received ones. The traces that an erasure has `marked` are left out. */
export function updateSessions(db: Database, recordedIds: string[], marked: string[]): void {
  replaceNames(db, "recorded", recordedIds);
  replaceNames(db, "marked", marked);
  const [damage, isMarked] = [segmentDamage(db), new Set(marked)];
  const joined = new Set<number>();
  const oldest = `FROM changed_keys ORDER BY rowid LIMIT ${KEYS_AT_ONCE}`;
  for (; ; db.mayCommit()) {
    const keys = db.values<number>(`SELECT key AS value ${oldest}`);
    if (keys.length === 0) return;
    const traces = reachedFrom(db, keys, joined);
    const entries = [...traces.values()].flatMap(({ entry }) => (isMarked.has(entry.traceId) ? [] : entry));
    const ids = [...traces.values()].map(({ id }) => id);
    const theirs = `SELECT session FROM members WHERE trace IN ${LIST}`;
    const old = new Map(
      db.values<[string, number]>(`SELECT json_array(content, id) AS value FROM sessions WHERE id IN (${theirs})`, ids),
    );
    const added = joinTraces(entries, recordedIds).flatMap((session) => {
      const rows = session.traceIds.flatMap((id) => traces.get(id) ?? []);
      const entry = entryOf(session, rows, damage);
      const content = JSON.stringify(entry);
      return entry.segments.length === 0 || old.delete(content) ? [] : { session, content, rows };
    });
    db.run(`DELETE FROM sessions WHERE id IN ${LIST}`, [...old.values()]);
    for (const { session, content, rows } of added) {
      const id = db.run("INSERT INTO sessions VALUES (NULL, ?, ?, 1, ?)", session.id, session.startMs, content);
      db.run(
        "REPLACE INTO members SELECT value, ? FROM json_each(?)",
        id,
        rows.map((row) => row.id),
      );
    }
    db.run(`DELETE FROM changed_keys WHERE rowid IN (SELECT rowid ${oldest})`);
  }
}

function replaceNames(db: Database, setting: string, names: string[]): void {
  const before = new Set(db.setting<string[]>(setting));
  const changed = [...names.filter((name) => !before.delete(name)), ...before];
  if (changed.length === 0) return;
  noteChanged(db, changed.map(nameKey));
  db.set(setting, names);
}

/** By trace id. It passes over the traces in `seen`, and adds to that. */
function reachedFrom(db: Database, keys: number[], seen: Set<number>) {
  const reached = new Map<string, { id: number; entry: TraceEntry }>();
  const sought = new Set(keys);
  for (let next = keys; next.length > 0; ) {
    const holders = db.values<number>(`SELECT trace AS value FROM links WHERE key IN ${LIST}`, next);
    const unseen = holders.filter((id) => !seen.has(id) && seen.add(id));
    next = traceRows(db, `id IN ${LIST}`, unseen).flatMap((row) => {
      reached.set(row.entry.traceId, row);
      return keysOf(row.entry)
        .seeks.map(keyOf)
        .filter((key) => !sought.has(key) && sought.add(key));
    });
  }
  return reached;
}

function entryOf(session: JoinedTraces, rows: { entry: TraceEntry }[], damaged: Map<string, Damage>): SessionEntry {
  const traces = rows.map(({ entry }) => entry);
  const segments = [...new Set(traces.flatMap(({ parts }) => Object.keys(parts)))];
  const losses = traces.flatMap(({ traceId, startMs, lost }) => (lost ? { traceId, startMs, lost } : []));
  const [damage] = segments.flatMap((name) => damaged.get(name) ?? []);
  return { ...session, segments, losses, damage };
}
