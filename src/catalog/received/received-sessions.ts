import { hash } from "node:crypto";
import type { Damage, SessionFiles } from "../../../exporters/format/lines.js";
import { SegmentWriter } from "../../../exporters/format/segment-writer.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { INBOX_FOLDER } from "../../../exporters/stores/directory-inbox.js";
import { isSessionId } from "../../../exporters/stores/session-id.js";
import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { groupBy } from "../../base/groups.js";
import { joinContinuations, TraceGroups } from "./continuations.js";
import { compareText, foldLogs } from "./fold-logs.js";
import {
  currentIndex,
  type InboxIndex,
  SegmentCache,
  type SegmentEntry,
  SegmentGone,
  segmentsByTrace,
} from "./inbox-index.js";
import { readMarks } from "./prune-marks.js";
import type { TraceDigest } from "./trace-digest.js";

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

/** Groups received traces into sessions, and gives each session an id. */

const MAX_STEM_LENGTH = 60;

/** A session that exists only as traces in the inbox. */
export interface ReceivedSession {
  id: string;
  /** The id that it has when its label cannot be one. It opens the session either way. */
  distinctId: string;
  label?: string;
  startMs: number;
  traceIds: string[];
}

/** Earliest first. The result depends only on which traces there are, never on their order. */
function joinTraces(digests: Iterable<TraceDigest>, recordedIds: readonly string[]): ReceivedSession[] {
  const traces = [...digests].filter(({ role }) => role !== "other");
  traces.sort((a, b) => a.startMs - b.startMs || compareText(a.traceId, b.traceId));

  const groups = new TraceGroups();
  const named = new Map<string, TraceDigest>();
  for (const trace of traces) {
    const name = nameOf(trace);
    if (name === undefined) continue;
    if (!named.has(name)) named.set(name, trace);
    groups.join(named.get(name) as TraceDigest, trace);
  }
  joinContinuations(traces, groups);

  const members = groupBy(traces, (trace) => groups.of(trace));
  const sessions = [...members].filter(([, group]) => group.some(({ role }) => role === "agent"));
  const taken = new Set(recordedIds);
  return sessions.map(([root, group]) => {
    const session = describe(root, group, taken);
    taken.add(session.id);
    return session;
  });
}

function nameOf({ run, label }: TraceDigest): string | undefined {
  if (run !== undefined) return `run ${run}`;
  return label === undefined ? undefined : `label ${label}`;
}

function describe(root: TraceDigest, group: TraceDigest[], taken: ReadonlySet<string>): ReceivedSession {
  const { traceId, startMs } = group[0] as TraceDigest;
  const { label } = root;
  const wanted = label ?? traceId;
  const words = wanted.match(/[A-Za-z0-9]+/g) ?? ["session"];
  const stem = words.join("-").slice(0, MAX_STEM_LENGTH);
  let distinctId = `${stem}-${hash("sha256", nameOf(root) ?? traceId).slice(0, 8)}`;
  while (taken.has(distinctId)) distinctId += "_";
  const id = isSessionId(wanted) && !taken.has(wanted) ? wanted : distinctId;
  return { id, distinctId, label, startMs, traceIds: group.map((trace) => trace.traceId) };
}
