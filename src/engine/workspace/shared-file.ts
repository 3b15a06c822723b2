import fs from "node:fs";
import path from "node:path";
import { blockThread } from "../../base/block-thread.js";
import { systemCodeOf } from "../../base/errors.js";
import { orNothing } from "../../base/or-nothing.js";
import { isAlive } from "../../base/processes.js";

// Taken now, since a replay serves the recorded process id.
const PID = process.pid;

const WAIT_MS = 5;
/** A worker that is terminated leaves its lock behind, in the name of a process that lives on. */
const MAX_WAITS = (10 * 60_000) / WAIT_MS;

/** A JSON value that all the processes of a run share. */
export class SharedFile<Value> {
  private isHeld = false;
  private cache: { text: string; value: Value } | undefined;

  constructor(private readonly file: string) {}

  get exists(): boolean {
    return fs.existsSync(this.file);
  }

  read(): Value | undefined {
    if (!this.exists) return undefined;
    const text = fs.readFileSync(this.file, "utf8");
    if (text !== this.cache?.text) this.cache = { text, value: JSON.parse(text) };
    return this.cache.value;
  }

  write(value: Value): void {
    const text = JSON.stringify(value);
    if (text === this.cache?.text) return;
    fs.writeFileSync(`${this.file}.new`, text);
    fs.renameSync(`${this.file}.new`, this.file);
    this.cache = { text, value };
  }

  /** Runs `work` while no other process does. */
  locked<T>(work: () => T): T {
    if (this.isHeld) return work();
    const lock = `${this.file}.lock`;
    // Not recursive, or a process that outlives the run would bring its scratch folder back.
    if (!fs.existsSync(path.dirname(lock))) attempt(() => fs.mkdirSync(path.dirname(lock)), "EEXIST");
    for (let waits = 0; !attempt(() => fs.writeFileSync(lock, String(PID), { flag: "wx" }), "EEXIST"); waits++) {
      if (waits > MAX_WAITS || isAbandoned(lock)) fs.rmSync(lock, { force: true });
      else blockThread(WAIT_MS);
    }
    this.isHeld = true;
    try {
      return work();
    } catch (error) {
      this.cache = undefined;
      throw error;
    } finally {
      this.isHeld = false;
      fs.rmSync(lock, { force: true });
    }
  }
}

/** A lock that is still empty, or has just gone, names no one. */
function isAbandoned(lock: string): boolean {
  const holder = Number(orNothing(() => fs.readFileSync(lock, "utf8")));
  return holder > 0 && !isAlive(holder);
}

/** False when `work` fails with this code. */
function attempt(work: () => void, code: string): boolean {
  try {
    work();
    return true;
  } catch (error) {
    if (systemCodeOf(error) === code) return false;
    throw error;
  }
}
