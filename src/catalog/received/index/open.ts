/**
 * Where an inbox's index is kept. A folder that can be written holds its own. For any other store each machine works on a
 * copy in its cache folder, which starts from the one in the store.
 */
import { hash, randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stagingFile, writeAtomically } from "../../../../exporters/stores/directory.js";
import type { Store } from "../../../../exporters/stores/store.js";
import { RewindError, systemCodeOf } from "../../../base/errors.js";
import { Database, isDatabaseError } from "./database.js";
import { acquireLock } from "./lock.js";

/** Raise it whenever the tables change or a trace's digest would come out differently, as when a convention is added. */
const VERSION = 1;
const DATABASE = "index.db";
/** A random text that each erasure changes. A copy of the index that has another may name what was erased, and is dropped. */
const GENERATION = "index.id";
const FORMAT_1_INDEX = "index.json";
/** The copy in a bucket is replaced when the traces have grown by this factor, so that all uploads add up to a few. */
const UPLOAD_GROWTH = 1.25;

type Work<Result> = (db: Database) => Promise<Result>;

/** After `erasing`, no trace is left of the rows that were deleted. `updating` is of use only if the result is kept. */
export type Purpose = "reading" | "updating" | "erasing";

/**
 * Runs `work` while nobody else has the index. It may run again: an index that fails is deleted and rebuilt, and in
 * memory if that fails too, as on a full disk.
 */
export async function withDatabase<Result>(
  store: Store,
  work: Work<Result>,
  purpose: Purpose = "reading",
): Promise<Result> {
  const { inbox } = store;
  const isErasing = purpose === "erasing";
  if (isErasing) await inbox.writeIndex(FORMAT_1_INDEX, undefined);
  if (isErasing && store.isRemote) await inbox.writeIndex(DATABASE, undefined);
  // Reading a store with no inbox leaves nothing behind.
  for (let left = inbox.indexFolder() || !(await inbox.isEmpty()) ? 2 : 0; left > 0; left--) {
    try {
      return await inFile(store, work, isErasing);
    } catch (error) {
      const isOfIndex = isDatabaseError(error) || (systemCodeOf(error) && !(error instanceof RewindError));
      if (!isOfIndex || (left === 1 && purpose === "updating")) throw error;
    }
  }
  if (isErasing) await inbox.writeIndex(DATABASE, undefined).then(() => newGeneration(store));
  const db = new Database();
  return work(db).finally(() => db.close());
}

async function inFile<Result>(store: Store, work: Work<Result>, isErasing: boolean): Promise<Result> {
  const own = store.inbox.indexFolder();
  const folder = own ?? cacheFolder(store);
  if (!own) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  else if (isErasing) fs.rmSync(cacheFolder(store), { recursive: true, force: true });
  const file = path.join(folder, DATABASE);
  const lock = await acquireLock(path.join(folder, "index.lock"));
  let db: Database | undefined;
  const close = () => {
    const closing = db;
    db = undefined;
    closing?.close();
  };
  /** Undefined if the file is of another version or generation. */
  const openAs = (stamp: string) => {
    // The library's own lock, which a killed process leaves behind.
    fs.rmSync(`${file}.lock`, { recursive: true, force: true });
    // The library would make it readable only by this user.
    fs.appendFileSync(file, "");
    const opened = new Database(file, lock.renew);
    db = opened;
    if (!opened.setting("stamp")) opened.set("stamp", stamp);
    if (opened.setting("stamp") === stamp) return opened;
    close();
    removeDatabase(file);
    return undefined;
  };
  try {
    const generation = (await readGeneration(store)) ?? (await newGeneration(store));
    const stamp = `${VERSION} ${generation}`;
    let opened = fs.existsSync(file) ? openAs(stamp) : undefined;
    if (!opened) {
      removeDatabase(file);
      const shared = own ? undefined : await store.inbox.readIndex(DATABASE);
      if (shared) writeAtomically(file, shared);
      opened = openAs(stamp) ?? (openAs(stamp) as Database);
    }
    const result = await work(opened);
    if (isErasing) opened.set("stamp", `${VERSION} ${await newGeneration(store)}`);
    const [traces = 0] = opened.values<number>("SELECT max(id) AS value FROM traces");
    const uploads = store.isRemote && (isErasing || traces > UPLOAD_GROWTH * (opened.setting<number>("uploaded") ?? 0));
    if (uploads) opened.set("uploaded", traces);
    opened.commit();
    const staging = isErasing ? stagingFile(folder) : undefined;
    try {
      if (staging) fs.writeFileSync(staging, "");
      if (staging) opened.copyTo(staging);
      close();
      if (staging) fs.renameSync(staging, file);
    } finally {
      if (staging) fs.rmSync(staging, { force: true });
    }
    // A reader may not be allowed to write, and then leaves this to others.
    if (uploads && (isErasing || generation === (await readGeneration(store))))
      await store.inbox.writeIndex(DATABASE, fs.readFileSync(file)).catch(() => {});
    return result;
  } catch (error) {
    close();
    if (isDatabaseError(error) || isErasing) removeDatabase(file);
    throw error;
  } finally {
    lock.release();
  }
}

function cacheFolder({ location }: Store): string {
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache");
  return path.join(cache, "rewind-otel", hash("sha256", location).slice(0, 24));
}

function removeDatabase(file: string): void {
  for (const name of [`${file}-wal`, file]) fs.rmSync(name, { force: true });
}

async function readGeneration(store: Store): Promise<string | undefined> {
  return (await store.inbox.readIndex(GENERATION))?.toString();
}

/** Empty if the store cannot be written. */
function newGeneration(store: Store): Promise<string> {
  const generation = randomUUID();
  return store.inbox.writeIndex(GENERATION, Buffer.from(generation)).then(
    () => generation,
    () => "",
  );
}
