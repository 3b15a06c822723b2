import type { SessionFiles } from "../../../exporters/format/lines.js";
import type { Damage } from "../../../exporters/format/segment-reader.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { INBOX_FOLDER } from "../../../exporters/stores/directory-inbox.js";
import type { Store } from "../../../exporters/stores/store.js";
import { foldLogs } from "./fold-logs.js";
import { currentIndex, type SegmentEntry, segmentsByTrace } from "./inbox-index.js";
import { joinTraces, type ReceivedSession } from "./join.js";
import { SegmentCache } from "./segment-cache.js";
import { openEndedFiles } from "./session-files.js";

/** The sessions in a store's inbox, as it stood at one moment. Writers may go on adding to it. */
export class ReceivedSessions {
  private readonly holders: Map<string, SegmentEntry[]>;
  /** Damage can hide whole sessions, so whoever lists them or misses one must pass this on. */
  readonly damage: Damage[];

  private constructor(
    private readonly store: Store,
    private readonly cache: SegmentCache,
    segments: SegmentEntry[],
    /** Earliest first. */
    readonly all: ReceivedSession[],
  ) {
    this.holders = segmentsByTrace(segments);
    this.damage = segments.flatMap(({ damage }) => damage ?? []);
  }

  static async of(store: Store): Promise<ReceivedSessions> {
    const cache = new SegmentCache(store.inbox);
    const { segments, traces } = await currentIndex(store.inbox, cache);
    const recordedIds = traces.length > 0 ? await store.list() : [];
    return new ReceivedSessions(store, cache, segments, joinTraces(traces, recordedIds));
  }

  /** A session that draws on a damaged segment is altered: the line that was hit may have been one of its own. */
  async files({ id, traceIds, startMs }: ReceivedSession): Promise<SessionFiles> {
    const { spans, damage } = await this.read(traceIds);
    const location = `${this.store.location}/${INBOX_FOLDER}`;
    return { ...openEndedFiles(id, location, foldLogs(spans), startMs), received: { damage } };
  }

  /** What has come for these traces, as it came. */
  async read(traceIds: readonly string[]): Promise<{ spans: StoredSpan[]; damage?: Damage }> {
    const found: StoredSpan[][] = [];
    let damage: Damage | undefined;
    for (const entry of new Set(traceIds.flatMap((id) => this.holders.get(id) ?? []))) {
      const content = await this.cache.read(entry.name);
      damage ??= content?.damage ?? entry.damage;
      for (const id of traceIds) found.push(content?.sound.get(id) ?? []);
    }
    return { spans: found.flat(), damage };
  }
}
