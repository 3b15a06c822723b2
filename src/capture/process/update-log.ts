import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { isMainThread } from "node:worker_threads";
import { installOnce } from "../../engine/shared-state.js";
import { type UpdateEntry, updateSummary } from "../../session/update-summary.js";
import { tellUser } from "./tell-user.js";

const VARIABLE = "REWIND_UPDATE_LOG";
const ENTRIES = "entries.jsonl";
const isWorker = process.send !== undefined || process.env.NODE_TEST_CONTEXT !== undefined;

/** The folder in which the processes of one test run gather what they updated. */
function folder(): string {
  process.env[VARIABLE] ??= path.join(os.tmpdir(), `rewind-update-${isWorker ? process.ppid : process.pid}`);
  fs.mkdirSync(process.env[VARIABLE], { recursive: true, mode: 0o700 });
  return process.env[VARIABLE];
}

export function logUpdate(entry: UpdateEntry): void {
  fs.appendFileSync(path.join(folder(), ENTRIES), `${JSON.stringify(entry)}\n`);
}

/** A test runner has no hook that we could use for its end, so the last of its processes to exit prints the summary. */
export function joinUpdateLog(): void {
  if (!isMainThread || process.env.REWIND_MODE !== "update") return;
  installOnce("update-log", () => {
    const shared = folder();
    const presence = path.join(shared, String(process.pid));
    fs.writeFileSync(presence, "");
    process.on("exit", () => {
      const entries = takeIfLast(shared, presence);
      if (entries.length > 0) tellUser(updateSummary(entries.map((line) => JSON.parse(line))));
    });
  });
}

function takeIfLast(shared: string, presence: string): string[] {
  const taken = `${shared}-${process.pid}`;
  try {
    fs.rmSync(presence, { force: true });
    if (isWorker && fs.readdirSync(shared).some((name) => name !== ENTRIES && isRunning(Number(name)))) return [];
    fs.renameSync(shared, taken);
    return fs.readFileSync(path.join(taken, ENTRIES), "utf8").trim().split("\n");
  } catch {
    // Another process was last at the same moment, or no recording was used.
    return [];
  } finally {
    fs.rmSync(taken, { recursive: true, force: true });
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
