/** Decides which sessions are old enough to delete, without deleting anything. */

import type { SegmentFile } from "../../../exporters/format/lines.js";
import { salvageSpans } from "../../../exporters/format/salvage.js";
import { readSegment } from "../../../exporters/format/segment-reader.js";
import { nanosToMillis, type StoredSpan } from "../../../exporters/span.js";
import type { Inbox } from "../../../exporters/stores/inbox.js";
import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { RewindError } from "../../base/errors.js";
import type { SegmentEntry } from "../received/inbox-index.js";
import { ReceivedSessions } from "../received/received-sessions.js";
import { inboxPath } from "../received/segment-cache.js";

export interface PrunePlan {
  old: { id: string; lastActiveMs: number }[];
  /** What may be old, but cannot safely be deleted. */
  kept: { id: string; reason: string }[];
}

/** When the last of these spans ended, or 0 when none has a time. */
function lastActiveMs(spans: Iterable<StoredSpan>): number {
  let last = 0;
  for (const { start, end } of spans) last = Math.max(last, nanosToMillis(start) || 0, nanosToMillis(end) || 0);
  return last;
}

/** Only a session that began before the cutoff is read, to see whether it also ended before. */
export async function planRecorded(store: Store, cutoffMs: number): Promise<PrunePlan> {
  const plan: PrunePlan = { old: [], kept: [] };
  await mapConcurrently(await store.list(), async (id) => {
    const createdMs = Date.parse(String((await store.header(id))?.createdAt));
    if (createdMs >= cutoffMs) return;
    // This also protects the user's own folders of JSON Lines, when the store is shared with them.
    if (Number.isNaN(createdMs)) return void plan.kept.push({ id, reason: "it has no header, so its age is unknown" });
    try {
      const { segments = [] } = (await store.read(id)) ?? {};
      const last = segments.reduce((latest, segment) => Math.max(latest, lastWriteOf(segment)), createdMs);
      if (last < cutoffMs) plan.old.push({ id, lastActiveMs: last });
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

interface ReceivedPlan extends PrunePlan {
  /** Those of the old sessions, and the old traces that belong to no session. */
  traceIds: string[];
}

/** A received session is old only when all of its traces are. */
export async function planReceived(store: Store, cutoffMs: number): Promise<ReceivedPlan> {
  const { all, index } = await ReceivedSessions.of(store);
  const inSessions = new Set(all.flatMap(({ traceIds }) => traceIds));
  const strays = index.traces.flatMap(({ traceId }) =>
    inSessions.has(traceId) ? [] : { id: "", traceIds: [traceId] },
  );
  const beganEarly = new Set(index.traces.flatMap(({ traceId, startMs }) => (startMs < cutoffMs ? traceId : [])));
  const candidates = [...all, ...strays].filter(({ traceIds }) => traceIds.every((id) => beganEarly.has(id)));

  const undamaged = index.segments.filter(({ damage }) => !damage);
  const times = await lastTimes(store.inbox, undamaged, new Set(candidates.flatMap(({ traceIds }) => traceIds)));
  const damagedHolder = new Map(
    index.segments.flatMap(({ name, traces, damage }) => Object.keys(damage ? traces : {}).map((id) => [id, name])),
  );

  const plan: ReceivedPlan = { old: [], kept: [], traceIds: [] };
  for (const { id, traceIds } of candidates) {
    const last = traceIds.reduce((latest, traceId) => Math.max(latest, times.get(traceId) ?? 0), 0);
    if (last >= cutoffMs) continue;
    // Copying the rest of a damaged segment would make it look intact.
    const damaged = traceIds.map((traceId) => damagedHolder.get(traceId)).find(Boolean);
    if (damaged) {
      if (id) plan.kept.push({ id, reason: `some of its spans are in ${inboxPath(damaged)}, which is damaged` });
      continue;
    }
    if (id) plan.old.push({ id, lastActiveMs: last });
    for (const traceId of traceIds) plan.traceIds.push(traceId);
  }
  return plan;
}

/** A span with no time of its own counts from when its segment was created. */
async function lastTimes(inbox: Inbox, segments: SegmentEntry[], wanted: Set<string>): Promise<Map<string, number>> {
  const times = new Map<string, number>();
  const holders = segments.filter(({ traces }) => Object.keys(traces).some((id) => wanted.has(id)));
  await mapConcurrently(holders, async ({ name, traces }) => {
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
