/** Finishes what the launcher cannot: it cleans up after `kill -9`, and keeps the proxy up for a command that outlives the run. */

import { spawn } from "node:child_process";
import type { Server, Socket } from "node:net";
import { ownPath } from "../../base/own-files.js";
import { CHANNEL_VARIABLE } from "../../boundaries/children/variables.js";
import type { Target } from "../proxy/child-routes.js";
import type { RunPlan } from "../runner.js";
import type { Channel } from "./channel.js";
import { pidsWithVariable } from "./process-tree.js";

/** A waiting shell costs a millisecond. Node starts only if the pipe from the launcher closes without a dismissal. */
const WAIT = 'read word; [ "$word" = dismissed ] || exec "$@"';

/** What becomes of processes that are left when a run is over: all run on, those with the preload end, or all end. */
export type Leftovers = "keep" | "end-node" | "end-all";

export function leftoversOf({ mode, runEffects }: RunPlan): Leftovers {
  return mode.kind === "record" ? "keep" : runEffects ? "end-node" : "end-all";
}

export interface Guardian {
  /** With `targets`, it goes on serving the proxy for them. */
  release(targets?: Record<string, Target>): void;
}

/** It shares the proxy's socket from the start, so that no call finds the port closed. */
export function startGuardian(channel: Channel, leftovers: Leftovers, proxy?: Server): Guardian {
  // Windows has no such shell, and itself ends a launcher's children with it.
  if (process.platform === "win32") return { release() {} };
  const socket = (proxy as { _handle?: { fd: number } } | undefined)?._handle?.fd;
  const main = [process.execPath, ownPath("guardian-main"), channel.folder, leftovers, socket ? "proxy" : ""];
  const { NODE_OPTIONS: _, [CHANNEL_VARIABLE]: __, ...env } = process.env;
  const shell = spawn("/bin/sh", ["-c", WAIT, "rewind-otel-guardian", ...main], {
    env,
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore", socket ?? "ignore"],
  });
  // The run does not depend on it, and some containers have no shell.
  shell.on("error", () => {}).unref();
  (shell.stdin as Socket | null)?.on("error", () => {}).unref();
  return { release: (targets) => void shell.stdin?.end(targets ? `\n${JSON.stringify(targets)}` : "dismissed\n") };
}

/** The processes to end with the run, besides those that report to the channel. */
export function orphansOf({ folder }: Channel, leftovers: Leftovers): number[] {
  return leftovers === "end-all" ? pidsWithVariable(`${CHANNEL_VARIABLE}=${folder}`) : [];
}
