import { hash } from "node:crypto";
import type { Damage } from "../../../exporters/format/lines.js";
import { wasRead } from "../../../exporters/format/salvage.js";
import { SegmentWriter } from "../../../exporters/format/segment-writer.js";
import { lostMarker } from "../../../exporters/lost-spans.js";
import type { StoredSpan } from "../../../exporters/span.js";
import { INBOX_FOLDER } from "../../../exporters/stores/directory-inbox.js";
import { isSessionId } from "../../../exporters/stores/session-id.js";
import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { groupBy } from "../../base/groups.js";
import { APIS } from "../../providers/registry.js";
import { readSession, type Session } from "../../session/session.js";
import { joinContinuations, TraceGroups } from "./continuations.js";
import { readMarks } from "./erasure-marks.js";
import { compareText, foldLogs } from "./fold-logs.js";
import { cachingReader, currentIndex, SegmentGone, segmentsByTrace } from "./inbox-index.js";
import type { TraceDigest } from "./trace-digest.js";

const ATTEMPTS = 3;
const MAX_STEM_LENGTH = 60;

type JoinedTraces = ReturnType<typeof nameSession>;
/** A session that exists only as traces in the inbox. */
export type ReceivedSession = Awaited<ReturnType<typeof readInbox>>["sessions"][number];

/**
 * The sessions in a store's inbox, earliest first, as it stood at one moment. Writers may go on adding to it. `erasing`
 * are traces to treat as marked.
 */
export async function readInbox(store: Store, erasing: readonly string[] = []) {
  const { index, traces, readSegment } = await snapshot(store, erasing);
  const losses = new Map(traces.flatMap((trace) => (trace.lost ? [[trace.traceId, trace] as const] : [])));
  const byTrace = segmentsByTrace(index.segments);
  /** The segments that hold any of these traces, even one that a prune has marked. */
  const holders = (traceIds: string[]) => [...new Set(traceIds.flatMap((id) => byTrace.get(id) ?? []))];

  /** The spans and log records of these traces, as they were received. `seen` adds those past any damage. */
  async function read(
    traceIds: string[],
    which: "verified" | "seen" = "verified",
  ): Promise<{ spans: StoredSpan[]; damage?: Damage }> {
    const found = await mapConcurrently(holders(traceIds), async (entry) => {
      const { [which]: spans, damage = entry.damage } = await readSegment(entry.name);
      return { spans: traceIds.flatMap((id) => spans.get(id) ?? []), damage };
    });
    return { spans: found.flatMap(({ spans }) => spans), damage: found.find(({ damage }) => damage)?.damage };
  }

  /** A session with spans in a damaged segment is altered, since the damaged line may have been one of its own. */
  async function open({ id, traceIds, startMs }: JoinedTraces): Promise<Session> {
    const { spans, damage } = await read(traceIds, "seen");
    // The spans are written as one unsealed segment, so that whatever reads a stored session can read this one too.
    const lines: Buffer[] = [];
    const header = { session: id, role: "open", createdAt: new Date(startMs) } as const;
    const writer = new SegmentWriter((line) => lines.push(Buffer.from(line)), header);
    const markers = traceIds.flatMap((traceId) => {
      const { lost = 0, startMs: atMs = 0 } = losses.get(traceId) ?? {};
      return lost > 0
        ? lostMarker(
            traceId,
            Array.from({ length: lost }, (_, at) => `${traceId}-${at}`),
            atMs,
          )
        : [];
    });
    for (const span of foldLogs([...spans.filter(wasRead), ...markers])) writer.write(span);
    const segments = [{ name: "received.jsonl", bytes: Buffer.concat(lines) }];
    return readSession({ id, location: `${store.location}/${INBOX_FOLDER}`, segments, received: { damage } }, APIS);
  }

  /** Changes whenever more of the session arrives, or some of it is lost. */
  function stamp({ traceIds }: JoinedTraces): string {
    const partsOf = (id: string) => byTrace.get(id)?.map(({ name, traces, damage }) => [name, traces[id], damage]);
    return hash("sha1", JSON.stringify(traceIds.map((id) => [id, partsOf(id), losses.get(id)?.lost])), "base64");
  }

  const joined = joinTraces(traces, traces.length > 0 ? await store.list() : []);
  const sessions = joined
    .filter(({ traceIds }) => holders(traceIds).length > 0)
    .map((session) => ({ ...session, open: () => open(session), stamp: () => stamp(session) }));
  // Damage can hide whole sessions, so whoever lists them or misses one must pass it on.
  return { sessions, traces, holders, read, damage: index.segments.flatMap(({ damage }) => damage ?? []) };
}

/** A current index, and its traces but for those that a prune has marked. */
async function snapshot(store: Store, erasing: readonly string[]) {
  for (let attempt = 1; ; attempt++) {
    try {
      const readSegment = cachingReader(store.inbox);
      // A prune may end, or begin, while the segments are being read.
      const before = new Set([...erasing, ...(await readMarks(store)).traceIds]);
      const index = await currentIndex(store.inbox, readSegment, before);
      const marked = new Set([...before, ...(await readMarks(store)).traceIds]);
      return { index, traces: index.traces.filter(({ traceId }) => !marked.has(traceId)), readSegment };
    } catch (error) {
      if (!(error instanceof SegmentGone) || attempt === ATTEMPTS) throw error;
    }
  }
}

/** Groups traces into sessions, earliest first. The result depends only on which traces there are, not on their order. */
function joinTraces(digests: TraceDigest[], recordedIds: readonly string[]): JoinedTraces[] {
  const traces = digests.filter(({ role }) => role !== "other");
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
  return sessions.map(([root, group]) => nameSession(root, group, taken));
}

function nameOf({ run, label }: TraceDigest): string | undefined {
  if (run !== undefined) return `run ${run}`;
  return label === undefined ? undefined : `label ${label}`;
}

/** Chooses an id, and adds it to `taken`. `distinctId` is the id when the label cannot be, and opens it either way. */
function nameSession(root: TraceDigest, group: TraceDigest[], taken: Set<string>) {
  const { traceId, startMs } = group[0] as TraceDigest;
  const { label } = root;
  const wanted = label ?? traceId;
  const words = wanted.match(/[A-Za-z0-9]+/g) ?? ["session"];
  const stem = words.join("-").slice(0, MAX_STEM_LENGTH);
  let distinctId = `${stem}-${hash("sha256", nameOf(root) ?? traceId).slice(0, 8)}`;
  while (taken.has(distinctId)) distinctId += "_";
  const id = isSessionId(wanted) && !taken.has(wanted) ? wanted : distinctId;
  taken.add(id);
  return { id, distinctId, label, startMs, traceIds: group.map((trace) => trace.traceId) };
}
