import childProcess, { type ChildProcess } from "node:child_process";
import type { Duplex } from "node:stream";
import { agentProcess, outsideRuns, type Port } from "../../engine/port.js";
import type { Boundary } from "../boundary.js";
import { rememberRunVariables, STAYS_OUT } from "../children/joining.js";
import { captureExecve } from "./execve.js";
import { planLaunch, withVariables } from "./launch.js";
import { IPC } from "./message-channel.js";
import { STREAM_NAMES } from "./passed-output.js";
import { capturePids, captureSignals, recordedPid } from "./pids.js";
import { CommandPipe } from "./pipe.js";
import type { Spawn, SpawnOptions } from "./real-child.js";
import { standIn, streamsRead } from "./stand-in.js";
import { captureSyncCalls } from "./sync.js";
import { captureTerminals } from "./terminal.js";
import { captureExecTimeouts, takeOverTimeout } from "./time-limits.js";

export const spawner = childProcess.ChildProcess.prototype as unknown as { spawn: Spawn };

/** Set by a boundary that records the child's messages as steps of its own. */
export interface ServerOptions extends SpawnOptions {
  isServer?: boolean;
}

/** Child processes. The agent's own Node joins the run and runs again on replay, and any other child is a step. */
export const processes: Boundary = {
  name: "processes",
  level: "run",
  install(host) {
    host.patch(spawner, "spawn", (original) => {
      return function spawn(options) {
        return spawnChild(this, options, host.port(), original);
      };
    });
    captureSyncCalls(host);
    captureExecTimeouts(host);
    captureTerminals(host);
    captureSignals(host);
  },
};

/** What only a process that is a run has: its ids, and the variables by which its children join it. */
export const ownProcess: Boundary = {
  name: "own process",
  level: "process",
  install(host) {
    outsideRuns(rememberRunVariables);
    if (host.process.insideTool) return;
    capturePids(host);
    captureExecve(host);
  },
};

export function stdioOf({ stdio }: SpawnOptions): unknown[] {
  const listed = Array.isArray(stdio) ? stdio : Array(3).fill(stdio || "pipe");
  return Array.from({ length: Math.max(3, listed.length) }, (_, index) => listed[index]);
}

function spawnChild(child: ChildProcess, options: ServerOptions, port: Port | undefined, spawn: Spawn): number {
  const asked = stdioOf(options);
  if (!port && !agentProcess() && !asked.some((entry) => entry instanceof CommandPipe))
    return spawn.call(child, options);
  // A command's stream has no descriptor to pass on, so it is joined to a pipe of the new child.
  const stdio = asked.map((entry) => (entry instanceof CommandPipe ? "pipe" : entry));
  const given = { ...options, args: options.args ?? [options.file], stdio };
  const { isServer } = options;
  if (isServer && port && !(port.hasForked && port.effects)) {
    port.beforeProcess();
    return spawn.call(child, port.process ? withVariables(options, STAYS_OUT) : options);
  }

  const wiring = { reading: streamsRead(stdio), isBound: stdio.includes(IPC), isCommand: isServer };
  const { command, launch, lineage } = planLaunch(port, given, wiring);
  const real = { ...given, ...(isServer ? withVariables(launch, STAYS_OUT) : launch), stdio };
  const result = command && port ? standIn(child, command, port, given, real, spawn) : spawn.call(child, real);
  if (command) takeOverTimeout(child, options);
  if (port && lineage && child.pid !== undefined) Object.assign(child, { pid: recordedPid(port, lineage, child.pid) });

  for (const [index, entry] of asked.entries()) {
    if (!(entry instanceof CommandPipe) || !child.stdio?.[index]) continue;
    entry.lendTo(child.stdio[index] as Duplex, index === 0);
    Object.assign(child.stdio, { [index]: null });
    if (index < STREAM_NAMES.length) Object.assign(child, { [STREAM_NAMES[index] as string]: null });
  }
  return result;
}
