/** Reads the spans of traces from the inbox's segments. */
import { setImmediate } from "node:timers/promises";
import type { Damage } from "../../../exporters/format/lines.js";
import { salvageSpans } from "../../../exporters/format/salvage.js";
import { readSegment, type Segment } from "../../../exporters/format/segment-reader.js";
import { renderSegment } from "../../../exporters/format/segment-writer.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { INBOX_FOLDER, INBOX_SEGMENT } from "../../../exporters/stores/directory-inbox.js";
import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { addTo, groupBy } from "../../base/groups.js";
import { Spill } from "./spill.js";

const MAX_CACHED_BYTES = 8 * 1024 * 1024;
const FETCHED_AT_ONCE = 16;

export type SegmentContent = ReturnType<typeof parse>;

/** Some traces, and the names of the segments that hold them. */
export interface Located {
  traceIds: string[];
  segments: string[];
}

/** `damage` is that of any of their segments, since the damaged line may have been one of their own. */
export type TraceContent = { spans: StoredSpan[]; damage?: Damage };

/** Reading stops with this error, since going on without the segment would give only a part of a session. */
export class SegmentGone extends RewindError {
  constructor(name: string) {
    super("STORE_UNAVAILABLE", `${inboxPath(name)} was pruned while the store was being read.`, { next: "Try again." });
  }
}

/** It keeps the last few segments, since neighbouring sessions share them. So make a new one when they may have grown. */
export class SegmentReader {
  private readonly cached = new Map<string, SegmentContent>();
  private cachedBytes = 0;

  constructor(private readonly store: Store) {}

  async *inTurn(names: string[]): AsyncGenerator<SegmentContent> {
    const { inbox, isRemote } = this.store;
    const atOnce = isRemote ? FETCHED_AT_ONCE : 1;
    for (let at = 0; at < names.length; at += atOnce) {
      // A folder is read synchronously, and a server or a signal must not wait for all of it.
      if (at > 0) await setImmediate();
      const some = names.slice(at, at + atOnce);
      const found = await mapConcurrently(some, async (name) => this.cached.get(name) ?? inbox.read(name));
      for (const name of some) {
        const one = found.shift();
        if (!one) throw new SegmentGone(name);
        yield Buffer.isBuffer(one) ? this.keep(parse(name, one)) : one;
      }
    }
  }

  /**
   * Gives each item's spans as soon as its last segment has been read. Every segment is read once, however the items are
   * scattered over them. `seen` includes the spans past any damage.
   */
  async *each<Item extends Located>(
    items: Item[],
    which: "verified" | "seen" = "seen",
  ): AsyncGenerator<[Item, TraceContent]> {
    type Waiting = { item: Item; pieces: (() => StoredSpan[])[]; damage?: Damage };
    const bySegment = new Map<string, Waiting[]>();
    for (const item of items) {
      const waiting = { item, pieces: [] };
      for (const name of item.segments) addTo(bySegment, name, waiting);
      if (item.segments.length === 0) yield [item, { spans: [] }];
    }
    const spill = new Spill();
    // A span keeps the bases of its deltas alive, which may be most of its segment.
    const setAside = (spans: StoredSpan[]) => {
      const take = spill.add(renderSegment(spans, INBOX_SEGMENT));
      return () => readSegment({ name: INBOX_FOLDER, bytes: take() }).spans;
    };
    try {
      for await (const content of this.inTurn([...bySegment.keys()].sort())) {
        for (const waiting of bySegment.get(content.name) ?? []) {
          const { item, pieces } = waiting;
          const spans = item.traceIds.flatMap((id) => content[which].get(id) ?? []);
          const isLast = pieces.length + 1 === item.segments.length;
          pieces.push(isLast || items.length === 1 ? () => spans : setAside(spans));
          waiting.damage ??= content.damage;
          if (isLast) yield [item, { spans: pieces.splice(0).flatMap((take) => take()), damage: waiting.damage }];
        }
      }
    } finally {
      spill.close();
    }
  }

  async read(item: Located): Promise<TraceContent> {
    for await (const [, content] of this.each([item])) return content;
    return { spans: [] };
  }

  private keep(content: SegmentContent): SegmentContent {
    for (const [oldest, { size }] of this.cached) {
      if (this.cachedBytes <= MAX_CACHED_BYTES) break;
      this.cached.delete(oldest);
      this.cachedBytes -= size;
    }
    if (!this.cached.has(content.name)) this.cachedBytes += content.size;
    this.cached.set(content.name, content);
    return content;
  }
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
  return { name, size: bytes.length, lines: end.lines, verified, seen, damage };
}
