import type { SegmentFile } from "../../../exporters/format/lines.js";
import { salvageSpans } from "../../../exporters/format/salvage.js";
import { readSegment } from "../../../exporters/format/segment-reader.js";
import { nanosToMillis, type StoredSpan } from "../../../exporters/span.js";
import { RESULT_FOLDERS } from "../../../exporters/stores/session-id.js";
import type { Inbox, Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { RewindError } from "../../base/errors.js";
import type { SegmentEntry } from "../received/index/traces.js";
import { readInbox } from "../received/received-sessions.js";
import { inboxPath } from "../received/segments.js";
import { erase } from "./erase.js";

export type Pruned = Awaited<ReturnType<typeof pruneStore>>;

/** What a prune will do. It is worked out before anything is deleted. */
interface PrunePlan {
  old: { id: string; lastActiveMs: number; createdAt?: string }[];
  /** What may be old, but cannot safely be deleted. */
  kept: { id: string; reason: string }[];
  /** The received traces to erase. */
  traceIds: string[];
}

/** Deletes each session whose last span ended before the cutoff: all of it, and nothing of any other. */
export async function pruneStore(store: Store, cutoff: Date, { dryRun = false } = {}) {
  const cutoffMs = cutoff.getTime();
  const recorded = await planRecorded(store, cutoffMs);
  const received = await planReceived(store, cutoffMs);
  const documents = (await mapConcurrently(RESULT_FOLDERS, (folder) => store.documents.list(folder, cutoffMs))).flat();
  if (!dryRun) {
    const { traceIds, old } = received;
    const ids = {
      recorded: recorded.old.map(({ id, createdAt }) => ({ id, createdAt })),
      received: old.map(({ id }) => id),
    };
    await erase(store, { ...ids, traceIds, documents }, cutoffMs);
  }
  const old = [...recorded.old, ...received.old].sort((a, b) => a.lastActiveMs - b.lastActiveMs);
  return {
    dryRun,
    cutoff: cutoff.toISOString(),
    sessions: old.map(({ id, lastActiveMs }) => ({ id, lastActive: new Date(lastActiveMs).toISOString() })),
    documents,
    kept: [...recorded.kept, ...received.kept].sort((a, b) => a.id.localeCompare(b.id)),
  };
}

/** When the last of these spans ended, or 0 when none has a time. */
function lastActiveMs(spans: Iterable<StoredSpan>): number {
  let last = 0;
  for (const { start, end } of spans) last = Math.max(last, nanosToMillis(start) || 0, nanosToMillis(end) || 0);
  return last;
}

/** Only a session that began before the cutoff is read, to see whether it also ended before. */
async function planRecorded(store: Store, cutoffMs: number): Promise<PrunePlan> {
  const plan: PrunePlan = { old: [], kept: [], traceIds: [] };
  await mapConcurrently(await store.list(), async (id) => {
    const createdAt = (await store.header(id))?.createdAt;
    const createdMs = Date.parse(String(createdAt));
    if (createdMs >= cutoffMs) return;
    // This also protects the user's own folders of JSON Lines, when the store is shared with them.
    if (Number.isNaN(createdMs)) return void plan.kept.push({ id, reason: "it has no header, so its age is unknown" });
    try {
      const { segments = [] } = (await store.read(id)) ?? {};
      const last = segments.reduce((latest, segment) => Math.max(latest, lastWriteOf(segment)), createdMs);
      if (last < cutoffMs) plan.old.push({ id, lastActiveMs: last, createdAt });
    } catch (error) {
      if (!(error instanceof RewindError && error.code === "NEWER_FORMAT")) throw error;
      plan.kept.push({ id, reason: "it is in a newer format, so its age is unknown" });
    }
  });
  return plan;
}

function lastWriteOf(file: SegmentFile): number {
  const { header, spans, damage } = readSegment(file);
  return Math.max(Date.parse(String(header?.createdAt)) || 0, lastActiveMs(damage ? salvageSpans(file.bytes) : spans));
}

/** A received session is old only when all of its traces are. An old trace that is in no session goes too. */
async function planReceived(store: Store, cutoffMs: number): Promise<PrunePlan> {
  const { sessions, traces, holders } = await readInbox(store);
  const inSessions = new Set(sessions.flatMap(({ traceIds }) => traceIds));
  const beganEarly = new Set(traces.flatMap(({ traceId, startMs }) => (startMs < cutoffMs ? traceId : [])));
  const strays = [...beganEarly].flatMap((traceId) => (inSessions.has(traceId) ? [] : { id: "", traceIds: [traceId] }));
  const candidates = [...sessions.filter(({ traceIds }) => traceIds.every((id) => beganEarly.has(id))), ...strays];
  const segments = new Set(candidates.flatMap(({ traceIds }) => holders(traceIds)).filter(({ damage }) => !damage));
  const times = await lastTimes(store.inbox, [...segments]);

  const plan: PrunePlan = { old: [], kept: [], traceIds: [] };
  for (const { id, traceIds } of candidates) {
    const last = traceIds.reduce((latest, traceId) => Math.max(latest, times.get(traceId) ?? 0), 0);
    if (last >= cutoffMs) continue;
    // Copying the rest of a damaged segment would make it look intact.
    const damaged = holders(traceIds).find(({ damage }) => damage)?.name;
    if (damaged && id) plan.kept.push({ id, reason: `it has spans in ${inboxPath(damaged)}, which is damaged` });
    if (damaged) continue;
    if (id) plan.old.push({ id, lastActiveMs: last });
    for (const traceId of traceIds) plan.traceIds.push(traceId);
  }
  return plan;
}

/** A span with no time of its own counts from when its segment was created. */
async function lastTimes(inbox: Inbox, segments: SegmentEntry[]): Promise<Map<string, number>> {
  const times = new Map<string, number>();
  await mapConcurrently(segments, async ({ name, traces }) => {
    const bytes = await inbox.read(name);
    // Another prune has moved its spans, so their age is not known this time.
    if (!bytes) for (const traceId of Object.keys(traces)) times.set(traceId, Infinity);
    const { header, spans = [] } = bytes ? readSegment({ name, bytes }) : {};
    for (const span of spans) {
      const time = lastActiveMs([span]) || Date.parse(String(header?.createdAt)) || 0;
      times.set(span.traceId, Math.max(time, times.get(span.traceId) ?? 0));
    }
  });
  return times;
}
