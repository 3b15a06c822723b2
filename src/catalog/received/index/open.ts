/**
 * Where an inbox's index is kept. A folder that can be written holds its own. For any other store each machine works on an
 * encrypted copy in its cache folder, which starts from the one in the store.
 */
import { hash, randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stagingFile, writeAtomically } from "../../../../exporters/stores/directory.js";
import type { Store } from "../../../../exporters/stores/store.js";
import { messageOf, RewindError, systemCodeOf } from "../../../base/errors.js";
import { Database, type DatabaseFile, isDatabaseError } from "./database.js";
import { crypt, keyOfCopy } from "./encrypted-copy.js";
import { acquireLock } from "./lock.js";

/** Raise it whenever the tables change or a trace's digest would come out differently, as when a convention is added. */
const VERSION = 1;
const DATABASE = "index.db";
/**
 * A random text that each erasure changes. A copy of the index that has another may name what was erased, and is dropped.
 * It is also the secret with which the copies in cache folders are encrypted.
 */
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
      // The store's copy may be what failed.
      return await inFile(store, work, { isErasing, mayDownload: left === 2 });
    } catch (error) {
      const isOfIndex = isDatabaseError(error) || (systemCodeOf(error) && !(error instanceof RewindError));
      if (!isOfIndex || (left === 1 && purpose === "updating")) throw error;
    }
  }
  if (isErasing) await inbox.writeIndex(DATABASE, undefined).then(() => replaceGeneration(store));
  const db = new Database();
  return work(db).finally(() => db.close());
}

async function inFile<Result>(
  store: Store,
  work: Work<Result>,
  { isErasing, mayDownload }: { isErasing: boolean; mayDownload: boolean },
): Promise<Result> {
  const own = store.inbox.indexFolder();
  const folder = own ?? cacheFolder(store);
  if (!own) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  else if (isErasing) fs.rmSync(cacheFolder(store), { recursive: true, force: true });
  const file = path.join(folder, DATABASE);
  const lock = await acquireLock(path.join(folder, "index.lock"));
  let db: Database | undefined;
  try {
    const generation = (await readGeneration(store)) ?? (await newGeneration(store));
    const key = own ? undefined : keyOfCopy(folder, generation);
    const open = () => openCurrent({ path: file, key, beforeCommit: lock.renew }, generation);
    if (fs.existsSync(file)) db = open();
    if (!db) {
      removeDatabase(file);
      const shared = key && mayDownload && (await store.inbox.readIndex(DATABASE));
      if (shared) writeAtomically(file, crypt(key, shared));
      db = open() ?? (open() as Database);
    }
    const result = await work(db);
    if (isErasing) db.set("stamp", stampOf(await replaceGeneration(store)));
    const uploads = key && store.isRemote && noteUpload(db, isErasing);
    db.commit();
    if (isErasing) closeCompacted(db, file);
    else db.close();
    // A reader may not be allowed to write, and then leaves this to others.
    if (uploads && (isErasing || generation === (await readGeneration(store))))
      await store.inbox.writeIndex(DATABASE, crypt(key, fs.readFileSync(file))).catch(() => {});
    // Its key is gone.
    if (key && isErasing) removeDatabase(file);
    return result;
  } catch (error) {
    db?.close();
    if (isDatabaseError(error) || isErasing) removeDatabase(file);
    throw error;
  } finally {
    lock.release();
  }
}

/** A file of another version, generation or key is deleted, and gives nothing. */
function openCurrent(file: DatabaseFile, generation: string): Database | undefined {
  // The library's own lock, which a killed process leaves behind.
  fs.rmSync(`${file.path}.lock`, { recursive: true, force: true });
  // The library would make it readable only by this user.
  fs.appendFileSync(file.path, "");
  let db: Database | undefined;
  try {
    db = new Database(file);
    if (!db.setting("stamp")) db.set("stamp", stampOf(generation));
    if (db.setting("stamp") === stampOf(generation)) return db;
  } catch (error) {
    db?.close();
    if (!messageOf(error).includes("not a database")) throw error;
  }
  db?.close();
  removeDatabase(file.path);
  return undefined;
}

function stampOf(generation: string): string {
  return `${VERSION} ${generation}`;
}

/** Whether an upload is due. */
function noteUpload(db: Database, isForced: boolean): boolean {
  const [traces = 0] = db.values<number>("SELECT max(id) AS value FROM traces");
  const isDue = isForced || traces > UPLOAD_GROWTH * (db.setting<number>("uploaded") ?? 0);
  if (isDue) db.set("uploaded", traces);
  return isDue;
}

function closeCompacted(db: Database, file: string): void {
  const staging = stagingFile(path.dirname(file));
  try {
    fs.writeFileSync(staging, "");
    db.copyTo(staging);
    db.close();
    fs.renameSync(staging, file);
  } finally {
    fs.rmSync(staging, { force: true });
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

/** Empty if the store cannot be written. A copy is then kept with no secret, since each command would else rebuild it. */
function newGeneration(store: Store): Promise<string> {
  const generation = randomUUID();
  return store.inbox.writeIndex(GENERATION, Buffer.from(generation)).then(
    () => generation,
    () => "",
  );
}

/** The old one must go even where there is no room for a new one. */
async function replaceGeneration(store: Store): Promise<string> {
  const generation = await newGeneration(store);
  if (generation === "") await store.inbox.writeIndex(GENERATION, undefined);
  return generation;
}
