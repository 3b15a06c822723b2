import { spawnSync } from "node:child_process";
import fs from "node:fs";

type Link = [pid: number, parent: number];

/** Every process under `root`, parents first. For agents with no preload, whose processes do not report themselves. */
export function descendantsOf(root: number): number[] {
  const links = fs.existsSync("/proc/self/stat") ? linksFromProc() : linksFromPs();
  const found = new Set([root]);
  for (const ancestor of found) {
    for (const [pid, parent] of links) if (parent === ancestor) found.add(pid);
  }
  return [...found].slice(1);
}

/** Slim containers have no `ps`. */
function linksFromProc(): Link[] {
  const pids = fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid): Link[] => {
    try {
      const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
      // The name, in brackets, may hold anything. The state and the parent follow it.
      const [, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return [[Number(pid), Number(parent)]];
    } catch {
      return [];
    }
  });
}

function linksFromPs(): Link[] {
  const { stdout } = spawnSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" });
  return [...(stdout ?? "").matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => [Number(pid), Number(parent)]);
}
