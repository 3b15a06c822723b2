import { chainLine, type Damage, unchainLine } from "../../../exporters/format/lines.js";
import { readSegment, type Segment, salvageSpans } from "../../../exporters/format/segment-reader.js";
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
const SEED = "rewind-otel index 4";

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
  traces: TraceDigest[];
}

/** Brings the index up to date. It reads only the segments that changed, and others that share a changed trace. */
export async function currentIndex(inbox: Inbox, cache: SegmentCache): Promise<InboxIndex> {
  // The index is read first, so that it is never newer than the segments.
  const stored = await readIndex(inbox);
  const known = new Map(stored.segments.map((entry) => [entry.name, entry]));
  const digests = new Map(stored.traces.map((trace) => [trace.traceId, trace]));
  const segments = await mapConcurrently(await inbox.segments(), async ({ name, size }) => {
    const before = known.get(name);
    // A damaged segment is read each time, since it may have been restored.
    return before?.size === size && !before.damage ? before : entryOf(name, await cache.read(name), before);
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
  for (const deleted of known.values()) for (const id of Object.keys(deleted.traces)) stale.add(id);
  if (!changed && known.size === 0) return stored;

  const holders = segmentsByTrace(segments);
  for (const id of stale) {
    let spans: StoredSpan[] = [];
    for (const { name } of holders.get(id) ?? []) spans = spans.concat((await cache.read(name)).seen.get(id) ?? []);
    if (spans.length > 0) digests.set(id, digestTrace(id, spans));
    else if (!holders.has(id)) digests.delete(id);
  }
  const index = { segments, traces: [...digests.values()] };
  // The store may well be read-only, and then the index is only rebuilt each time.
  await inbox.writeIndex(chainLine(SEED, JSON.stringify(index)).text).catch(() => {});
  return index;
}

export function segmentsByTrace(segments: SegmentEntry[]): Map<string, SegmentEntry[]> {
  const holders = new Map<string, SegmentEntry[]>();
  for (const entry of segments) for (const id of Object.keys(entry.traces)) addTo(holders, id, entry);
  return holders;
}

async function readIndex(inbox: Inbox): Promise<InboxIndex> {
  const text = await inbox.readIndex().catch(() => undefined);
  const checked = unchainLine(SEED, text ?? "");
  return checked ? JSON.parse(checked.json) : { segments: [], traces: [] };
}

function entryOf(name: string, content: InboxContent, before?: SegmentEntry): SegmentEntry {
  const { size, lines, seen, damage } = content;
  const traces = Object.fromEntries([...seen].map(([id, spans]) => [id, spans.length]));
  if (!before || lines >= before.lines) return { name, size, lines, traces, damage };
  // A chain cannot show that its last lines are gone, but a segment never shrinks.
  const reason = `it had ${before.lines} lines, and those from here on are gone`;
  const loss = damage ?? { segment: inboxPath(name), line: lines + 1, reason };
  return { name, size, lines: before.lines, traces: { ...before.traces, ...traces }, damage: loss };
}

const MAX_CACHED_BYTES = 64 * 1024 * 1024;

export interface InboxContent {
  size: number;
  lines: number;
  /** By trace id: the spans whose hashes were checked. */
  verified: Map<string, StoredSpan[]>;
  /** The same, with what could be salvaged after any damage. */
  seen: Map<string, StoredSpan[]>;
  damage?: Damage;
}

/** Reading stops with this error, since going on without the segment would give only a part of a session. */
export class SegmentGone extends RewindError {
  constructor(name: string) {
    super("STORE_UNAVAILABLE", `${inboxPath(name)} was pruned while the store was being read.`, { next: "Try again." });
  }
}

/** Reads an inbox's segments, and keeps the last few, since neighbouring sessions share them. */
export class SegmentCache {
  private readonly cached = new Map<string, InboxContent>();
  private bytes = 0;

  constructor(private readonly inbox: Inbox) {}

  async read(name: string): Promise<InboxContent> {
    const known = this.cached.get(name);
    if (known) return known;
    const bytes = await this.inbox.read(name);
    if (!bytes) throw new SegmentGone(name);
    const content = parse(name, bytes);
    if (this.cached.has(name)) return content;
    for (const [oldest, { size }] of this.cached) {
      if (this.bytes <= MAX_CACHED_BYTES) break;
      this.cached.delete(oldest);
      this.bytes -= size;
    }
    this.cached.set(name, content);
    this.bytes += content.size;
    return content;
  }
}

export function inboxPath(name: string): string {
  return `${INBOX_FOLDER}/${name}`;
}

function parse(name: string, bytes: Buffer): InboxContent {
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
  const seen = damage ? byTrace(salvageSpans(bytes)) : verified;
  return { size: bytes.length, lines: end.lines, verified, seen, damage };
}
