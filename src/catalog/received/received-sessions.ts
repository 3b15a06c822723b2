import { hash } from "node:crypto";
import type { Damage, SessionFiles } from "../../../exporters/format/lines.js";
import { SegmentWriter } from "../../../exporters/format/segment-writer.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { INBOX_FOLDER } from "../../../exporters/stores/directory-inbox.js";
import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { foldLogs } from "./fold-logs.js";
import { currentIndex, type InboxIndex, type SegmentEntry, segmentsByTrace } from "./inbox-index.js";
import { joinTraces, type ReceivedSession } from "./join.js";
import { readMarks } from "./prune-marks.js";
import { SegmentCache, SegmentGone } from "./segment-cache.js";

const ATTEMPTS = 3;

/** The sessions in a store's inbox, as it stood at one moment. Writers may go on adding to it. */
export class ReceivedSessions {
  private readonly holders: Map<string, SegmentEntry[]>;
  /** Damage can hide whole sessions, so whoever lists them or misses one must pass this on. */
  readonly damage: Damage[];

  private constructor(
    private readonly store: Store,
    private readonly cache: SegmentCache,
    /** With the traces that a prune has marked, which belong to no session. */
    readonly index: InboxIndex,
    /** Earliest first. */
    readonly all: ReceivedSession[],
  ) {
    this.holders = segmentsByTrace(index.segments);
    this.damage = index.segments.flatMap(({ damage }) => damage ?? []);
  }

  static async of(store: Store): Promise<ReceivedSessions> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await ReceivedSessions.readOnce(store);
      } catch (error) {
        if (!(error instanceof SegmentGone) || attempt === ATTEMPTS) throw error;
      }
    }
  }

  private static async readOnce(store: Store): Promise<ReceivedSessions> {
    const cache = new SegmentCache(store.inbox);
    // A prune may end, or begin, while the segments are being read.
    const before = await readMarks(store);
    const index = await currentIndex(store.inbox, cache);
    const after = await readMarks(store);
    const traces = index.traces.filter(({ traceId }) => !before.traceIds.has(traceId) && !after.traceIds.has(traceId));
    const recordedIds = traces.length > 0 ? await store.list() : [];
    return new ReceivedSessions(store, cache, index, joinTraces(traces, recordedIds));
  }

  /** A session with spans in a damaged segment is altered, since the damaged line may have been one of its own. */
  async files({ id, traceIds, startMs }: ReceivedSession): Promise<SessionFiles> {
    const { spans, damage } = await this.read(traceIds);
    // The spans are written as one open segment, so that whatever reads a stored session can read this one too.
    const lines: Buffer[] = [];
    const header = { session: id, role: "open", createdAt: new Date(startMs) } as const;
    const writer = new SegmentWriter((line) => lines.push(Buffer.from(line)), header);
    for (const span of foldLogs(spans)) writer.write(span);
    const segments = [{ name: "received.jsonl", bytes: Buffer.concat(lines) }];
    return { id, location: `${this.store.location}/${INBOX_FOLDER}`, segments, received: { damage } };
  }

  /** Changes whenever more of the session arrives, or some of it is lost. */
  stamp({ traceIds }: ReceivedSession): string {
    const parts = traceIds.map((id) => [
      id,
      this.holders.get(id)?.map(({ name, traces, damage }) => [name, traces[id], damage]),
    ]);
    return hash("sha1", JSON.stringify(parts), "base64");
  }

  /** The spans and log records of these traces, as they were received. */
  async read(traceIds: readonly string[]): Promise<{ spans: StoredSpan[]; damage?: Damage }> {
    const entries = new Set(traceIds.flatMap((id) => this.holders.get(id) ?? []));
    const found = await mapConcurrently([...entries], async (entry) => {
      const { verified, damage = entry.damage } = await this.cache.read(entry.name);
      return { spans: traceIds.flatMap((id) => verified.get(id) ?? []), damage };
    });
    return { spans: found.flatMap(({ spans }) => spans), damage: found.find(({ damage }) => damage)?.damage };
  }
}
