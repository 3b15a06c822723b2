import { chainLine, type Damage, unchainLine } from "../../../exporters/format/lines.js";
import { salvageSpans } from "../../../exporters/format/salvage.js";
import { readSegment, type Segment } from "../../../exporters/format/segment-reader.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { INBOX_FOLDER } from "../../../exporters/stores/directory-inbox.js";
import type { Inbox } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { addTo, groupBy } from "../../base/groups.js";
import { digestTrace, type TraceDigest } from "./trace-digest.js";

/**
 * Raise the number whenever a trace's digest would come out differently, as when a convention is added. The index's
 * hash starts from this text, so an index of another version is rebuilt, as a corrupt one is.
 */
const SEED = "rewind-otel index 8";
const MAX_CACHED_BYTES = 64 * 1024 * 1024;

type InboxContent = ReturnType<typeof parse>;
type ReadSegment = (name: string) => Promise<InboxContent>;

export interface SegmentEntry {
  name: string;
  size: number;
  /** The most lines that it has been seen to have. */
  lines: number;
  /** How many spans and log records of each trace it holds. */
  traces: Record<string, number>;
  damage?: Damage;
}

export interface InboxIndex {
  segments: SegmentEntry[];
  traces: TraceEntry[];
}

/** `spans` counts those that are there, and `lost` those that were once, in a segment that is gone. */
export type TraceEntry = TraceDigest & { spans: number; lost?: number };

/** Brings the index up to date. It reads only the segments that changed, and others that share a changed trace. */
export async function currentIndex(inbox: Inbox, read: ReadSegment, erased: ReadonlySet<string>): Promise<InboxIndex> {
  // The index is read first, so that it is never newer than the segments.
  const checked = unchainLine(SEED, (await inbox.readIndex().catch(() => undefined)) ?? "");
  const stored: InboxIndex = checked ? JSON.parse(checked.json) : { segments: [], traces: [] };
  const known = new Map(stored.segments.map((entry) => [entry.name, entry]));
  const digests = new Map(stored.traces.map((trace) => [trace.traceId, trace]));
  const segments = await mapConcurrently(await inbox.segments(), async ({ name, size }) => {
    const before = known.get(name);
    // A damaged segment is read each time, since it may have been restored.
    return before?.size === size && !before.damage ? before : entryOf(name, await read(name), before);
  });
  const stale = new Set<string>();
  let changed = false;
  for (const entry of segments) {
    const before = known.get(entry.name);
    known.delete(entry.name);
    if (entry === before || JSON.stringify(entry) === JSON.stringify(before)) continue;
    changed = true;
    for (const id of Object.keys({ ...before?.traces, ...entry.traces })) {
      if (before?.traces[id] !== entry.traces[id] || before?.damage) stale.add(id);
    }
  }
  const bereft = new Set([...known.values()].flatMap(({ traces }) => Object.keys(traces)));
  for (const id of [...bereft, ...[...erased].filter((traceId) => digests.get(traceId)?.lost)]) stale.add(id);
  if (!changed && known.size === 0 && stale.size === 0) return stored;

  const holders = segmentsByTrace(segments);
  for (const id of stale) {
    let spans: StoredSpan[] = [];
    for (const { name } of holders.get(id) ?? []) spans = spans.concat((await read(name)).seen.get(id) ?? []);
    const before = digests.get(id);
    const count = new Set(spans.map(({ spanId }) => spanId)).size;
    const mayHaveLost = before && !erased.has(id) && (bereft.has(id) || before.lost);
    const lost = mayHaveLost ? before.spans + (before.lost ?? 0) - count : 0;
    // What is left of a trace may not say which session it belongs to.
    if (before && lost > 0) digests.set(id, { ...before, spans: count, lost });
    else if (count > 0) digests.set(id, { ...digestTrace(id, spans), spans: count });
    else if (!holders.has(id)) digests.delete(id);
  }
  const index = { segments, traces: [...digests.values()] };
  // The store may well be read-only, and then the index is only rebuilt each time.
  const written = inbox.writeIndex(chainLine(SEED, JSON.stringify(index)).text);
  // On a full disk the old index must not stay, since it names what has been erased.
  await written.catch(() => (erased.size > 0 ? inbox.writeIndex("") : undefined)).catch(() => {});
  return index;
}

export function segmentsByTrace(segments: SegmentEntry[]): Map<string, SegmentEntry[]> {
  const holders = new Map<string, SegmentEntry[]>();
  for (const entry of segments) for (const id of Object.keys(entry.traces)) addTo(holders, id, entry);
  return holders;
}

function entryOf(name: string, { size, lines, seen, damage }: InboxContent, before?: SegmentEntry): SegmentEntry {
  const traces = Object.fromEntries([...seen].map(([id, spans]) => [id, spans.length]));
  if (!before || lines >= before.lines) return { name, size, lines, traces, damage };
  // A chain cannot show that its last lines are gone, but a segment never shrinks.
  const reason = `it had ${before.lines} lines, and those from here on are gone`;
  const loss = damage ?? { segment: inboxPath(name), line: lines + 1, reason };
  return { name, size, lines: before.lines, traces: { ...before.traces, ...traces }, damage: loss };
}

/** Reading stops with this error, since going on without the segment would give only a part of a session. */
export class SegmentGone extends RewindError {
  constructor(name: string) {
    super("STORE_UNAVAILABLE", `${inboxPath(name)} was pruned while the store was being read.`, { next: "Try again." });
  }
}

/** Reads an inbox's segments, and keeps the last few, since neighbouring sessions share them. */
export function cachingReader(inbox: Inbox): ReadSegment {
  const cached = new Map<string, InboxContent>();
  let cachedBytes = 0;
  return async (name) => {
    const known = cached.get(name);
    if (known) return known;
    const bytes = await inbox.read(name);
    if (!bytes) throw new SegmentGone(name);
    const content = parse(name, bytes);
    if (cached.has(name)) return content;
    for (const [oldest, { size }] of cached) {
      if (cachedBytes <= MAX_CACHED_BYTES) break;
      cached.delete(oldest);
      cachedBytes -= size;
    }
    cached.set(name, content);
    cachedBytes += content.size;
    return content;
  };
}

export function inboxPath(name: string): string {
  return `${INBOX_FOLDER}/${name}`;
}

/** `verified` has each trace's spans whose hashes were checked. `seen` adds what could be salvaged after any damage. */
function parse(name: string, bytes: Buffer) {
  let segment: Pick<Segment, "spans" | "damage"> & { end: { lines: number } };
  try {
    segment = readSegment({ name: inboxPath(name), bytes });
  } catch (error) {
    // A segment in a newer format must not lock the user out of all the others.
    segment = { spans: [], end: { lines: 0 }, damage: { segment: inboxPath(name), reason: messageOf(error) } };
  }
  const { spans, end, damage } = segment;
  const byTrace = (found: StoredSpan[]) => groupBy(found, ({ traceId }) => traceId);
  const verified = byTrace(spans);
  const seen = damage ? byTrace(salvageSpans(bytes, spans.length)) : verified;
  return { size: bytes.length, lines: end.lines, verified, seen, damage };
}
