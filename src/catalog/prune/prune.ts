import { readSegment } from "../../../exporters/format/segment-reader.js";
import { renderSegment } from "../../../exporters/format/segment-writer.js";
import { INBOX_FOLDER } from "../../../exporters/stores/directory-inbox.js";
import type { Inbox } from "../../../exporters/stores/inbox.js";
import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { markTraces, readMarks } from "../received/prune-marks.js";
import { ReceivedSessions } from "../received/received-sessions.js";
import { type PrunePlan, planReceived, planRecorded } from "./plan.js";

/** These hold prompts and answers too. */
const RESULT_FOLDERS = ["searches", "blames"];
/** An unfinished upload that is younger may still be under way. */
const UPLOAD_GRACE_MS = 60 * 60 * 1000;
/** A segment that grows while it is being copied takes another round. */
const MAX_ROUNDS = 5;

export interface Pruned {
  dryRun: boolean;
  /** Whatever was last active before this time is old. */
  cutoff: string;
  /** Oldest first. */
  sessions: { id: string; lastActive: string }[];
  /** The results of searches and blames. */
  documents: string[];
  kept: PrunePlan["kept"];
}

/** Deletes each session whose last span ended before the cutoff: all of it, and nothing of any other. */
export async function pruneStore(store: Store, cutoff: Date, { dryRun = false } = {}): Promise<Pruned> {
  const cutoffMs = cutoff.getTime();
  const recorded = await planRecorded(store, cutoffMs);
  const received = await planReceived(store, cutoffMs);
  const documents = (await mapConcurrently(RESULT_FOLDERS, (folder) => store.documents.list(folder, cutoffMs))).flat();
  if (!dryRun) {
    // Deletions that need no free space come first, since a full disk is a common reason to prune.
    await mapConcurrently(recorded.old, ({ id }) => store.remove(id));
    await mapConcurrently(documents, (name) => store.documents.remove(name));
    await store.sweep(Math.min(cutoffMs, Date.now() - UPLOAD_GRACE_MS));
    await eraseTraces(store, received.traceIds);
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

/** Deletes received traces, with any that an earlier prune left marked. It may be cut off at any point. */
async function eraseTraces(store: Store, traceIds: string[]): Promise<void> {
  if (traceIds.length > 0) await markTraces(store, traceIds);
  const marks = await readMarks(store);
  if (marks.names.length === 0) return;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    // This also takes what was deleted out of the index.
    const { segments } = (await ReceivedSessions.of(store)).index;
    const holders = segments.filter(({ traces }) => Object.keys(traces).some((id) => marks.traceIds.has(id)));
    if (holders.length === 0) return void (await mapConcurrently(marks.names, (name) => store.documents.remove(name)));
    await mapConcurrently(holders, async ({ name, damage }) => damage ?? eraseFrom(store.inbox, name, marks.traceIds));
  }
}

/** The spans that stay are in a segment of their own before the old one goes. In between, readers see them once. */
async function eraseFrom(inbox: Inbox, name: string, traceIds: Set<string>): Promise<void> {
  const bytes = await inbox.read(name);
  if (!bytes) return;
  const { header, spans, damage } = readSegment({ name, bytes });
  if (damage) return;
  const staying = spans.filter(({ traceId }) => !traceIds.has(traceId));
  if (staying.length > 0) {
    const createdAt = new Date(Date.parse(String(header?.createdAt)) || 0);
    // Named by the current time, so that a listing in progress, which may miss the old segment, still finds this one.
    await inbox.add(renderSegment(staying, { session: INBOX_FOLDER, role: "open", createdAt }), Date.now());
  }
  await inbox.remove({ name, size: bytes.length });
}
