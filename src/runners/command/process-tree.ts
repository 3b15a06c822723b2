/** Finds and ends the processes of a run. */
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { isAlive, procFile, procStat } from "../../base/processes.js";
import type { Channel } from "./channel.js";

const HAS_PROC = process.platform === "linux";

/** The agent's Node processes that have started and neither ended nor died. */
export function livePids(channel: Channel): number[] {
  const pids = new Set<number>();
  for (const report of channel.reports()) {
    if (report.type === "started") pids.add(report.pid);
    if (report.type === "ended") pids.delete(report.pid);
  }
  return [...pids].filter(isAlive);
}

/** The processes that were started with this text in their environment. It finds those whose parents have gone, too. */
export function pidsWithVariable(text: string): number[] {
  if (HAS_PROC) return allPids().filter((pid) => procFile(pid, "environ").includes(text));
  const lines = ps("-E", "-ww", "-o", "pid=", "-o", "command=").split("\n");
  return lines.filter((line) => line.includes(text)).map((line) => Number.parseInt(line, 10));
}

/** Kills these processes and all under them. All are stopped first, so that a shell does not go on when its child dies. */
export function killTrees(roots: number[]): void {
  if (process.platform === "win32") {
    for (const pid of roots) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    return;
  }
  const stopped = new Set<number>();
  let found = roots;
  while (found.length > 0) {
    for (const pid of found) {
      send(pid, "SIGSTOP");
      stopped.add(pid);
    }
    found = parentLinks().flatMap(([pid, parent]) => (stopped.has(parent) && !stopped.has(pid) ? pid : []));
  }
  for (const pid of stopped) send(pid, "SIGKILL");
}

export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already, or is another user's.
  }
}

/** Slim containers have no `ps`, so Linux is asked through `/proc`. */
function parentLinks(): [pid: number, parent: number][] {
  if (HAS_PROC) return allPids().map((pid) => [pid, Number(procStat(pid)[1])]);
  const pairs = ps("-o", "pid=", "-o", "ppid=").matchAll(/(\d+) +(\d+)/g);
  return [...pairs].map(([, pid, parent]) => [Number(pid), Number(parent)]);
}

function allPids(): number[] {
  return fs.existsSync("/proc/self") ? fs.readdirSync("/proc").map(Number).filter(Boolean) : [];
}

function ps(...flags: string[]): string {
  if (process.platform === "win32") return "";
  return spawnSync("ps", ["-A", ...flags], { encoding: "utf8", maxBuffer: Infinity }).stdout ?? "";
}
