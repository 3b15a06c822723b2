/** `spawnSync`, `execSync` and `execFileSync`, at the binding that they share, so that Node builds their results and errors. */
import childProcess from "node:child_process";
import { getSystemErrorName } from "node:util";
import { blockThread } from "../../base/block-thread.js";
import { type ChildEvent, type Command, outsideRuns, type Port, real } from "../../engine/port.js";
import { type BoundaryHost, intercept, interceptInRuns } from "../boundary.js";
import { type Launch, planLaunch } from "./launch.js";
import { OutputCopies, outputTo, streamName } from "./passed-output.js";
import { commandPid, forgetPid } from "./pids.js";
import { errorNumber } from "./system-errors.js";

interface SyncLaunch extends Launch {
  stdio: { type: string; fd?: number; input?: NodeJS.ArrayBufferView }[];
}

interface SyncResult {
  pid: number;
  error?: number;
  status: number | null;
  signal: string | null;
  output: (Buffer | null)[] | null;
}

type Run = (launch: SyncLaunch) => SyncResult;

export function captureSyncCalls(host: BoundaryHost): void {
  const spawn = intercept(({ args, proceed }) => {
    const run: Run = (launch) => proceed([launch]) as SyncResult;
    const given = args[0] as SyncLaunch;
    const port = host.port();
    const input = given.stdio[0]?.input && bytesOf(given.stdio[0].input);
    const { command, launch } = planLaunch(port, given, { reading: [], input });
    return command && port ? runCommand(command, { ...given, ...launch }, port, run) : run({ ...given, ...launch });
  });
  // Node's permission model hides the binding.
  if (!process.permission) {
    host.patch(syncBinding(), "spawn", spawn);
    return;
  }
  const refuse = interceptInRuns(({ args: [file], proceed }, port) => {
    port.cannotServe(`the command ${file}`, "synchronous commands are not recorded under Node's permission model");
    return proceed();
  });
  for (const name of ["spawnSync", "execSync", "execFileSync"] as const) host.patch(childProcess, name, refuse);
}

function runCommand(command: Command, launch: SyncLaunch, port: Port, run: Run): SyncResult {
  const events = command.wait(() => outsideRuns(() => runLive(command, launch, port, run)));
  const exit = events.find((event) => event.type === "exit")?.exit;
  const error = command.start.error && { error: errorNumber(command.start.error.code) };
  if (!exit) return { ...error, status: null, signal: null, output: null, pid: 0 };

  const output = launch.stdio.map(({ type, fd }, index) => {
    const own = events.flatMap((event) =>
      event.type === "out" && event.stream === streamName(index) ? event.bytes : [],
    );
    if (index > 0 && fd !== undefined && !command.isLive) {
      const target = outputTo(fd);
      for (const bytes of own) target.write(bytes);
      target.close();
    }
    return index > 0 && (type === "pipe" || type === "overlapped") ? Buffer.concat(own) : null;
  });
  const pid = commandPid(port, command);
  forgetPid(command);
  return { ...error, status: exit.code, signal: exit.signal, output, pid };
}

function runLive(command: Command, launch: SyncLaunch, port: Port, run: Run): ChildEvent[] {
  const copies = new OutputCopies(command, port.commands?.scratch ?? "");
  const stdio = launch.stdio.map((entry, index) => {
    if (entry.input && command.relocation)
      return { ...entry, input: command.relocation.inwardBytes(bytesOf(entry.input)) };
    return index > 0 && entry.fd !== undefined ? { type: "fd", fd: copies.add(index, entry.fd) } : entry;
  });
  const { pid, error, status, signal, output } = run({ ...launch, stdio });
  copies.handOver();
  const events: ChildEvent[] = [];
  for (let exitMs = real.now(), isComplete = false; !isComplete; ) {
    isComplete = copies.isComplete(exitMs);
    events.push(...copies.read());
    if (!isComplete) blockThread(1);
  }
  copies.close();

  Object.assign(command.start, {
    pid: pid || undefined,
    error: error ? { code: getSystemErrorName(error) } : undefined,
  });
  if (!output) return [];
  for (const [index, bytes] of output.entries())
    if (bytes?.length) events.push({ type: "out", stream: streamName(index), bytes });
  const ends = launch.stdio
    .slice(1)
    .map((_, index): ChildEvent => ({ type: "out-end", stream: streamName(index + 1) }));
  return [...events, ...ends, { type: "exit", exit: { code: status, signal } }];
}

function bytesOf(view: NodeJS.ArrayBufferView): Buffer {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}

function syncBinding(): { spawn: Run } {
  const node = process as unknown as { binding(name: string): { spawn: Run }; noDeprecation?: boolean };
  if (node.noDeprecation) return node.binding("spawn_sync");
  // Under `--pending-deprecation` the user would be warned of a call that is not theirs.
  node.noDeprecation = true;
  try {
    return node.binding("spawn_sync");
  } finally {
    delete node.noDeprecation;
  }
}
