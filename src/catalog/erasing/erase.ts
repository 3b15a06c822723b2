/** Carries out a prune or a deletion. It may be cut off at any point, and it needs no free space in the store. */
import fs from "node:fs";
import path from "node:path";
import { readSegment } from "../../../exporters/format/segment-reader.js";
import { renderSegment } from "../../../exporters/format/segment-writer.js";
import { INBOX_FOLDER } from "../../../exporters/stores/directory-inbox.js";
import { createSpool, removeSpool } from "../../../exporters/stores/s3/spool-folder.js";
import type { Inbox, Store } from "../../../exporters/stores/store.js";
import { mapConcurrently } from "../../base/concurrency.js";
import { messageOf, RewindError, systemCodeOf } from "../../base/errors.js";
import { inboxOf } from "../catalog.js";
import { type Erasure, markErasure, mergeErasures, readMarks } from "../received/erasure-marks.js";
import { readInbox } from "../received/received-sessions.js";
import { readSummaryIndex } from "../summary-index.js";

/** An unfinished upload that is younger may still be under way. */
const UPLOAD_GRACE_MS = 60 * 60 * 1000;
/** A segment that grows while it is being copied takes another round. */
const MAX_ROUNDS = 5;

/** Also finishes any erasure that was cut off. Gives the segments that still hold some of the traces. */
export async function erase(store: Store, planned: Erasure, uploadsBeforeMs = Infinity): Promise<string[]> {
  const isEmpty = Object.values(planned).every((list) => list.length === 0);
  const mark = () => unlessFull(markErasure(store, planned));
  const isMarked = isEmpty || (await mark());
  const { names, ...marked } = await readMarks(store);
  const { recorded, documents, traceIds } = mergeErasures([marked, isMarked ? {} : planned]);

  // What needs no free space comes first, since a full disk is a common reason to erase.
  await mapConcurrently(documents, (name) => store.documents.remove(name));
  await mapConcurrently(recorded, async ({ id, createdAt }) => {
    const header = await store.header(id);
    if (!header || header.createdAt === createdAt) await store.remove(id);
  });
  await store.sweep(Math.min(uploadsBeforeMs, Date.now() - UPLOAD_GRACE_MS));
  if (isMarked && names.length === 0) return [];

  const erased = new Set(traceIds);
  const holders = async () => (await readInbox(store, traceIds, traceIds)).holders(traceIds);
  let left = await holders();
  if (!isMarked) {
    const emptied = left.filter(({ traces, damage }) => !damage && Object.keys(traces).every((id) => erased.has(id)));
    await mapConcurrently(emptied, (segment) => store.inbox.remove(segment));
    if (await mark()) return erase(store, mergeErasures([]), uploadsBeforeMs);
  }
  for (let round = 0; round < MAX_ROUNDS && left.some(({ damage }) => !damage); round++) {
    await mapConcurrently(left, async ({ name, damage }) => damage ?? eraseFrom(store.inbox, name, erased));
    left = await holders();
  }
  await (await inboxOf(store))?.scrubIndex(store);
  await (await readSummaryIndex(store)).scrub();
  if (left.length === 0) await mapConcurrently(names, (name) => store.documents.remove(name));
  return left.map(({ name }) => name);
}

/** The spans that stay are in a segment of their own before the old one goes. In between, readers see them once. */
async function eraseFrom(inbox: Inbox, name: string, traceIds: Set<string>): Promise<void> {
  const bytes = await inbox.read(name);
  if (!bytes) return;
  const { header, spans, damage } = readSegment({ name, bytes });
  if (damage) return;
  const remove = () => inbox.remove({ name, size: bytes.length });
  const staying = spans.filter(({ traceId }) => !traceIds.has(traceId));
  if (staying.length === 0) return remove();
  const createdAt = new Date(Date.parse(String(header?.createdAt)) || 0);
  const copy = renderSegment(staying, { session: INBOX_FOLDER, role: "open", createdAt });
  // Named by the current time, so that a listing in progress, which may miss the old segment, still finds this one.
  const add = () => inbox.add(copy, Date.now());
  if (await unlessFull(add())) return remove();

  // There is room for the copy only once the segment is gone, so it waits in a spool on another disk.
  const spool = createSpool(INBOX_FOLDER);
  await fs.promises.writeFile(path.join(spool, name), copy, { flush: true }).catch((cause) => {
    removeSpool(spool);
    const next = "Set REWIND_SPOOL to a folder on a disk that has a few megabytes free.";
    throw new RewindError("STORE_UNAVAILABLE", `The store's disk is full, and so is that of ${spool}.`, {
      next,
      cause,
    });
  });
  await remove();
  await add().catch((cause) => {
    const next = { operation: "upload", input: { file: path.dirname(spool) } };
    const message = `Some spans that were to stay are now only in ${path.dirname(spool)}: ${messageOf(cause)}`;
    throw new RewindError("STORE_UNAVAILABLE", message, { next, cause });
  });
  removeSpool(spool);
}

/** False if the write found no room. */
async function unlessFull(write: Promise<void>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    const codes = [error, (error as Error).cause].map(systemCodeOf);
    if (codes.includes("ENOSPC") || codes.includes("EDQUOT")) return false;
    throw error;
  }
}
