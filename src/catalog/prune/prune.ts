import type { Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { eraseTraces } from "./erase-traces.js";
import type { PrunePlan } from "./last-active.js";
import { planReceived } from "./received.js";
import { planRecorded } from "./recorded.js";

/** These hold prompts and answers too. */
const RESULT_FOLDERS = ["searches", "blames"];
/** An unfinished upload that is younger may still be under way. */
const UPLOAD_GRACE_MS = 60 * 60 * 1000;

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
    // First what needs no free space, since a full disk is a common reason to prune.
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
