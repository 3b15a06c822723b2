import { ChildProcess } from "node:child_process";
import { getSystemErrorName } from "node:util";
import { type Command, outsideRuns, real } from "../../engine/port.js";
import type { Launch } from "./launch.js";
import { OutputCopies } from "./passed-output.js";

const POLL_MS = 10;
const LAST_POLL_MS = 1;

export interface SpawnOptions extends Launch {
  stdio?: unknown;
}

/** The undocumented method in which `spawn`, `exec`, `execFile` and `fork` all end. It gives libuv's error number. */
export type Spawn = (this: ChildProcess, options: SpawnOptions) => number;

/** The descriptor that an entry of `stdio` hands to the child, if it is not one that Node makes. */
export function passedDescriptor(entry: unknown, index: number): number | undefined {
  if (entry === "inherit") return index;
  const { fd, _handle } = Object(entry) as { fd?: unknown; _handle?: { fd?: unknown } };
  return [entry, fd, _handle?.fd].find((one): one is number => typeof one === "number" && one >= 0);
}

/** Starts the process of a live command, out of the agent's sight, and tells `command` of its passed output and its exit. */
export function startReal(
  command: Command,
  options: SpawnOptions & { stdio: unknown[] },
  spawn: Spawn,
  scratch: string,
) {
  return outsideRuns(() => {
    const child = new ChildProcess().on("error", () => {});
    const copies = new OutputCopies(command, scratch);
    const stdio = options.stdio.map((entry, index) => {
      const fd = index > 0 ? passedDescriptor(entry, index) : undefined;
      return fd === undefined ? entry : copies.add(index, fd);
    });
    try {
      const failure = spawn.call(child, { ...options, stdio });
      command.start.pid = child.pid;
      if (failure) command.start.error = { code: getSystemErrorName(failure) };
    } catch (error) {
      const { errno, code = "" } = error as NodeJS.ErrnoException;
      if (errno === undefined) {
        command.discard();
        throw error;
      }
      command.start.error = { code };
    } finally {
      copies.handOver();
      if (child.pid === undefined) copies.close();
    }

    const copy = () => {
      for (const event of outsideRuns(() => copies.read())) command.hear(event);
    };
    const polling = copies.isEmpty ? undefined : real.setInterval(copy, POLL_MS).unref();
    command.beforeRunEnds(copy);
    child.once("exit", (code, signal) => {
      const exitMs = real.now();
      const finish = () => {
        const isComplete = copies.isComplete(exitMs);
        copy();
        if (!isComplete) return void real.setTimeout(finish, LAST_POLL_MS);
        real.clearInterval(polling);
        copies.close();
        command.hear({ type: "exit", exit: { code, signal } });
      };
      finish();
    });
    return child;
  });
}
