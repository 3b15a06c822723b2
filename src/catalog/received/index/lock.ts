import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { systemCodeOf } from "../../../base/errors.js";
import { isRunning, thisProcess } from "../../../base/processes.js";

const FREE = "free";
const POLL_MS = 10;
const RENEW_MS = 1000;
const ABANDONED_MS = 30_000;

export interface Lock {
  /** Call it now and then during work that blocks timers. It throws if another process has taken the lock over. */
  renew(): void;
  release(): void;
}

/**
 * A lock between processes, which may be on several machines. Its folder holds one file that is named after the holder.
 * Only one of those who rename it succeeds, so a dead holder's lock is taken over safely.
 */
export async function acquireLock(folder: string): Promise<Lock> {
  const { machine, pid, start } = thisProcess();
  const own = path.join(folder, [machine, pid, start, randomBytes(4).toString("hex")].join("-"));
  while (!take(folder, own)) await sleep(POLL_MS);
  const renew = () => fs.utimesSync(own, new Date(), new Date());
  const timer = setInterval(() => succeeds(renew), RENEW_MS).unref();
  const release = () => {
    clearInterval(timer);
    succeeds(() => fs.renameSync(own, path.join(folder, FREE)));
  };
  return { renew, release };
}

function take(folder: string, own: string): boolean {
  let taken = false;
  const exists = succeeds(() => {
    const [holder] = fs.readdirSync(folder).filter((name) => !name.startsWith("."));
    if (holder === undefined) return create(folder);
    const file = path.join(folder, holder);
    taken = (holder === FREE || isAbandoned(file)) && succeeds(() => fs.renameSync(file, own));
  });
  if (!exists) create(folder);
  return taken;
}

function isAbandoned(file: string): boolean {
  const [machine = "", pid, start = ""] = path.basename(file).split("-");
  const isAlive = isRunning({ machine, pid: Number(pid), start });
  // Both renaming and renewing set this time.
  const isSilent = Date.now() - fs.statSync(file).ctimeMs > ABANDONED_MS;
  if (isAlive && isSilent) throw Object.assign(new Error(`Process ${pid} is suspended.`), { code: "EBUSY" });
  return isAlive === undefined ? isSilent : !isAlive;
}

/** A folder is renamed only over an empty one, so there is never a second file. */
function create(folder: string): void {
  const staging = fs.mkdtempSync(`${folder}-`);
  try {
    fs.chmodSync(staging, fs.statSync(path.dirname(folder)).mode);
    fs.writeFileSync(path.join(staging, FREE), "");
    fs.renameSync(staging, folder);
  } catch (error) {
    if (!fs.existsSync(folder)) throw error;
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
}

/** False if `work` meets a file that is not there. */
function succeeds(work: () => void): boolean {
  try {
    work();
    return true;
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return false;
    throw error;
  }
}
