import type { SegmentFile } from "../../../exporters/format/lines.js";
import { salvageSpans } from "../../../exporters/format/salvage.js";
import { readSegment } from "../../../exporters/format/segment-reader.js";
import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { RewindError } from "../../base/errors.js";
import { lastActiveMs, type PrunePlan } from "./last-active.js";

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
