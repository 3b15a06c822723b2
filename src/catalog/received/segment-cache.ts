import type { Damage } from "../../../exporters/format/lines.js";
import { salvageSpans } from "../../../exporters/format/salvage.js";
import { readSegment, type Segment } from "../../../exporters/format/segment-reader.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { INBOX_FOLDER } from "../../../exporters/stores/directory-inbox.js";
import type { Inbox } from "../../../exporters/stores/inbox.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { groupBy } from "../../base/groups.js";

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
