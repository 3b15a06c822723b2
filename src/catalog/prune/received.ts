import { readSegment } from "../../../exporters/format/segment-reader.js";
import type { Inbox } from "../../../exporters/stores/inbox.js";
import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import type { SegmentEntry } from "../received/inbox-index.js";
import { ReceivedSessions } from "../received/received-sessions.js";
import { inboxPath } from "../received/segment-cache.js";
import { lastActiveMs, type PrunePlan } from "./last-active.js";

export interface ReceivedPlan extends PrunePlan {
  /** Those of the old sessions, and the old traces that belong to no session. */
  traceIds: string[];
}

/** A session is as young as the youngest of its traces. */
export async function planReceived(store: Store, cutoffMs: number): Promise<ReceivedPlan> {
  const { all, index } = await ReceivedSessions.of(store);
  const inSessions = new Set(all.flatMap(({ traceIds }) => traceIds));
  const strays = index.traces.flatMap(({ traceId }) =>
    inSessions.has(traceId) ? [] : { id: "", traceIds: [traceId] },
  );
  const beganEarly = new Set(index.traces.flatMap(({ traceId, startMs }) => (startMs < cutoffMs ? traceId : [])));
  const candidates = [...all, ...strays].filter(({ traceIds }) => traceIds.every((id) => beganEarly.has(id)));

  const sound = index.segments.filter(({ damage }) => !damage);
  const times = await lastTimes(store.inbox, sound, new Set(candidates.flatMap(({ traceIds }) => traceIds)));
  const damagedHolder = new Map(
    index.segments.flatMap(({ name, traces, damage }) => Object.keys(damage ? traces : {}).map((id) => [id, name])),
  );

  const plan: ReceivedPlan = { old: [], kept: [], traceIds: [] };
  for (const { id, traceIds } of candidates) {
    const last = traceIds.reduce((latest, traceId) => Math.max(latest, times.get(traceId) ?? 0), 0);
    if (last >= cutoffMs) continue;
    // Copying the rest of a damaged segment would make it look sound.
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

/** A span with no time of its own counts from when its segment was begun. */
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
