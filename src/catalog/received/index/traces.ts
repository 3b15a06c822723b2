/** Keeps the index's rows of segments and traces up to date. */
import type { Damage } from "../../../../exporters/format/lines.js";
import type { StoredSpan } from "../../../../exporters/span.js";
import type { InboxSegment } from "../../../../exporters/stores/store.js";
import { keysOf, nameKey } from "../join-traces.js";
import { inboxPath, type SegmentContent, type SegmentReader } from "../segments.js";
import { digestTrace, type TraceDigest } from "../trace-digest.js";
import { type Database, keyOf, LIST } from "./database.js";

export interface SegmentEntry extends InboxSegment {
  /** The most lines that it has been seen to have. */
  lines: number;
  /** How many spans and log records of each trace it holds. */
  traces: Record<string, number>;
  damage?: Damage;
}

export interface TraceEntry extends TraceDigest {
  /** How many spans and log records each segment holds of it. */
  parts: Record<string, number>;
  /** `spans` counts those that are there, and `lost` those that were once, in a segment that is gone. */
  spans: number;
  lost?: number;
  /** Set from when one of its segments is found gone until it has been read again. */
  isBereft?: boolean;
}

type TraceRow = { id: number; entry: TraceEntry };

export function traceRows(db: Database, where: string, ...values: (readonly unknown[])[]): TraceRow[] {
  return db.values(
    `SELECT '{"id":' || id || ',"entry":' || entry || '}' AS value FROM traces WHERE ${where}`,
    ...values,
  );
}

/** Reads only the segments that changed, and others that share a changed trace. */
export async function updateTraces(db: Database, listed: InboxSegment[], reader: SegmentReader, erased: string[]) {
  type Known = [name: string, size: number, isDamaged: number];
  const known = db.values<Known>("SELECT json_array(name, size, damage NOT NULL) AS value FROM segments");
  // A damaged segment is read each time, since it may have been restored.
  const sizes = new Map(known.map(([name, size, isDamaged]) => [name, isDamaged ? -1 : size]));
  const changed = listed.flatMap(({ name, size }) => (sizes.get(name) === size ? [] : name));
  for await (const content of reader.inTurn(changed)) updateSegment(db, content.name, content);
  for (const { name } of listed) sizes.delete(name);
  for (const name of sizes.keys()) updateSegment(db, name);
  db.run(`UPDATE traces SET dirty = 1 WHERE name IN ${LIST} AND entry ->> 'lost'`, erased);
  while (db.all("SELECT 1 FROM traces WHERE dirty LIMIT 1").length > 0) await readDirty(db, reader, new Set(erased));
}

async function readDirty(db: Database, reader: SegmentReader, erasedIds: ReadonlySet<string>): Promise<void> {
  const locate = (row: TraceRow) => ({ ...row, traceIds: [row.entry.traceId], segments: Object.keys(row.entry.parts) });
  for await (const [row, { spans }] of reader.each(traceRows(db, "dirty").map(locate))) {
    const { isBereft, lost: lostBefore = 0, ...before } = row.entry;
    const count = countOf(spans);
    const lost = !erasedIds.has(before.traceId) && (isBereft || lostBefore) ? before.spans + lostBefore - count : 0;
    // What is left of a trace may not say which session it belongs to.
    if (lost > 0) replaceTrace(db, row, { ...before, spans: count, lost });
    else if (count > 0) replaceTrace(db, row, entryOf(db, before.traceId, spans, before.parts));
    else replaceTrace(db, row, row.segments.length > 0 ? before : undefined);
    db.mayCommit();
  }
}

/** With no content, the segment is gone. A new trace is digested at once, and any other is marked for later. */
function updateSegment(db: Database, name: string, content?: SegmentContent): void {
  const [before] = db.values<SegmentEntry>("SELECT entry AS value FROM segments WHERE name = ?", name);
  const after = content && segmentEntryOf(content, before);
  if (JSON.stringify(after) === JSON.stringify(before)) return;
  const ids = Object.keys({ ...before?.traces, ...after?.traces });
  const changed = new Set(ids.filter((id) => before?.traces[id] !== after?.traces[id] || before?.damage));
  // Their sessions are now altered. A trace keeps its digest, since a damaged line no longer says what it belongs to.
  if (after?.damage) noteChanged(db, ids.map(nameKey));
  for (const { id, entry } of traceRows(db, `name IN ${LIST}`, [...changed])) {
    changed.delete(entry.traceId);
    const parts = { ...entry.parts, [name]: after?.traces[entry.traceId] };
    const marked = JSON.stringify({ ...entry, parts, isBereft: entry.isBereft || !after });
    db.run("UPDATE traces SET dirty = 1, entry = ? WHERE id = ?", marked, id);
  }
  for (const id of changed) {
    const spans = content?.seen.get(id);
    if (spans) replaceTrace(db, undefined, entryOf(db, id, spans, { [name]: spans.length }));
  }
  if (!after) db.run("DELETE FROM segments WHERE name = ?", name);
  else {
    const damage = after.damage ? JSON.stringify(after.damage) : null;
    db.run("REPLACE INTO segments VALUES (?, ?, ?, ?)", name, after.size, damage, JSON.stringify(after));
  }
  db.mayCommit();
}

function segmentEntryOf({ name, size, lines, seen, damage }: SegmentContent, before?: SegmentEntry): SegmentEntry {
  const traces = Object.fromEntries([...seen].map(([id, spans]) => [id, spans.length]));
  if (!before || lines >= before.lines) return { name, size, lines, traces, damage };
  // A chain cannot show that its last lines are gone, but a segment never shrinks.
  const reason = `it had ${before.lines} lines, and those from here on are gone`;
  const loss = damage ?? { segment: inboxPath(name), line: lines + 1, reason };
  return { name, size, lines: before.lines, traces: { ...before.traces, ...traces }, damage: loss };
}

/** The first calls that come with no label have the traces with labels read again, as they may continue one of those. */
function entryOf(db: Database, traceId: string, spans: StoredSpan[], parts: TraceEntry["parts"]): TraceEntry {
  const linksLabelled = db.setting("links labelled") === true;
  const digest = digestTrace(traceId, spans, linksLabelled);
  if (!linksLabelled && digest.label === undefined && digest.calls.length > 0) {
    db.set("links labelled", true);
    db.run("UPDATE traces SET dirty = 1 WHERE entry ->> 'isUnlinked'");
  }
  return { ...digest, parts, spans: countOf(spans) };
}

function countOf(spans: StoredSpan[]): number {
  return new Set(spans.map(({ spanId }) => spanId)).size;
}

/** Also notes the keys of the traces that must be joined anew: this one, and those that it could join before. */
function replaceTrace(db: Database, before: TraceRow | undefined, after: TraceEntry | undefined): void {
  if (before) {
    const { holds, seeks } = keysOf(before.entry);
    db.run(`DELETE FROM links WHERE trace = ? AND key IN ${LIST}`, before.id, holds.map(keyOf));
    noteChanged(db, seeks);
    db.run("DELETE FROM traces WHERE id = ?", before.id);
    // Its session is made anew in any case, and must not stay if the trace can no longer be reached.
    db.run("DELETE FROM sessions WHERE id = (SELECT session FROM members WHERE trace = ?)", before.id);
    db.run("DELETE FROM members WHERE trace = ?", before.id);
  }
  if (!after) return;
  const id = db.run("INSERT INTO traces VALUES (?, ?, 0, ?)", before?.id ?? null, after.traceId, JSON.stringify(after));
  db.run("INSERT OR IGNORE INTO links SELECT value, ? FROM json_each(?)", id, keysOf(after).holds.map(keyOf));
  noteChanged(db, [nameKey(after.traceId)]);
}

/** The traces that hold these keys are to be joined anew. */
export function noteChanged(db: Database, keys: string[]): void {
  db.run("INSERT INTO changed_keys SELECT value FROM json_each(?)", keys.map(keyOf));
}
