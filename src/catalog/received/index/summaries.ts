/** Keeps the index's summaries of sessions, and finds those that may pass a filter. */
import { attributeLength } from "../../../../exporters/format/delta-values.js";
import { locatePlaceholders } from "../../../../exporters/redaction/placeholder.js";
import { messageOf } from "../../../base/errors.js";
import type { Spending } from "../../../inspect/findings/detectors/cost-outlier.js";
import type { Session } from "../../../session/session.js";
import { attributeValues } from "../../attributes.js";
import type { Bounds } from "../../list-filter.js";
import { type Indexed, indexedOf, SUMMARY_VERSION } from "../../summary-index.js";
import type { SegmentReader, TraceContent } from "../segments.js";
import { type Database, keyOf, LIST } from "./database.js";
import type { SessionEntry } from "./sessions.js";

/** Of a longer value the index knows only that it is there. */
const MAX_VALUE_LENGTH = 127;

/** Gives the sessions that cannot be read, which are tried again each time. */
export async function updateSummaries(
  db: Database,
  reader: SegmentReader,
  open: (entry: SessionEntry, content: TraceContent) => Session,
) {
  if (db.setting("summaries") !== SUMMARY_VERSION) {
    db.run("UPDATE sessions SET dirty = 1");
    db.run("DELETE FROM summaries");
    db.set("summaries", SUMMARY_VERSION);
  }
  const unreadable: { id: string; reason: string }[] = [];
  const dirty = db.values<SessionEntry & { row: number }>(
    "SELECT json_set(content, '$.row', id) AS value FROM sessions WHERE dirty",
  );
  const summarize = async (entry: SessionEntry, content: TraceContent) => {
    const session = open(entry, content);
    return { session, indexed: await indexedOf(session) };
  };
  for await (const [entry, content] of reader.each(dirty)) {
    const made = await summarize(entry, content).catch((error) => {
      unreadable.push({ id: entry.id, reason: messageOf(error) });
    });
    if (!made) continue;
    const { summary, spending } = made.indexed;
    const end = Date.parse(summary.createdAt) + summary.durationMs;
    const keys = attributeKeys(made.session, made.indexed);
    const texts = [spending ? JSON.stringify(spending) : null, keys, JSON.stringify(made.indexed)];
    db.run("INSERT INTO summaries VALUES (?, ?, ?, ?, ?)", entry.row, end, ...texts);
    db.run("INSERT INTO attributes SELECT value, ? FROM json_each(?)", entry.row, keys);
    db.run("UPDATE sessions SET dirty = 0 WHERE id = ?", entry.row);
    db.mayCommit();
  }
  return unreadable;
}

/** A key for each value, or else one that says that the attribute has a value which is too long, or hidden. */
function attributeKeys({ spans }: Session, { attributes }: Indexed): number[] {
  const keys = new Set<number>();
  const add = (name: string, value?: string) => {
    const isKnown = value !== undefined && value.length <= MAX_VALUE_LENGTH && locatePlaceholders(value).length === 0;
    keys.add(valueKey(name, isKnown ? value : undefined));
  };
  for (const [name, values] of Object.entries(attributes)) for (const value of values) add(name, value);
  for (const span of spans) {
    for (const name of Object.keys(span.resource).concat(Object.keys(span.attributes))) {
      if (attributeLength(span, name) > MAX_VALUE_LENGTH) add(name);
      else for (const value of attributeValues({ spans: [span] }, name)) add(name, value);
    }
  }
  return [...keys];
}

function valueKey(name: string, value?: string): number {
  return keyOf(value === undefined ? name : `${name}=${value.trim()}`);
}

/** Newest first. It may give more than pass. `path` is where the inbox is now, as the store may have been moved. */
export function* summariesWithin(
  db: Database,
  { from, to, equal }: Bounds,
  path: string,
): Generator<[SessionEntry, Indexed]> {
  const tests: [sql: string, value: number | number[]][] = equal.map(([name, value]) => [
    `id IN (SELECT session FROM attributes WHERE key IN ${LIST})`,
    [valueKey(name), valueKey(name, value)],
  ]);
  if (from > -Infinity)
    tests.push([equal.length > 0 ? "end >= ?" : "id IN (SELECT session FROM summaries WHERE end >= ?)", from]);
  if (to < Infinity) tests.push(["start <= ?", to + 1]);
  const where = ["id = session", ...tests.map(([sql]) => sql)].join(" AND ");
  const sql = `SELECT content, indexed FROM sessions CROSS JOIN summaries WHERE ${where} ORDER BY start DESC, name DESC`;
  for (const row of db.iterate<{ content: string; indexed: string }>(sql, ...tests.map(([, value]) => value))) {
    const indexed: Indexed = JSON.parse(row.indexed);
    indexed.summary.path = path;
    yield [JSON.parse(row.content), indexed];
  }
}

export function allSpending(db: Database): Spending[] {
  return db.values("SELECT spending AS value FROM summaries");
}
