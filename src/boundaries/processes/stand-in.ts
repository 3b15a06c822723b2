/** Makes a `ChildProcess` stand for a command. Only its native handle and its streams are ours, so Node does the rest. */
import { AsyncResource } from "node:async_hooks";
import type { ChildProcess } from "node:child_process";
import type { Duplex } from "node:stream";
import { type ChildEvent, type Command, type Port, real } from "../../engine/port.js";
import { IPC, openMessageChannel } from "./message-channel.js";
import { outputTo, streamName } from "./passed-output.js";
import { commandPid, forgetPid, signalName } from "./pids.js";
import { CommandPipe } from "./pipe.js";
import { passedDescriptor, type Spawn, type SpawnOptions, startReal } from "./real-child.js";
import { errorNumber } from "./system-errors.js";

interface Internals {
  _handle: { onexit(code: number, signal: string): void } | null;
  _closesNeeded: number;
  _closesGot: number;
}

export type Given = SpawnOptions & { stdio: unknown[] };

const commands = new WeakMap<ChildProcess, Command>();
const timeoutListeners = new WeakMap<ChildProcess, () => void>();

export function commandOf(child: ChildProcess): Command | undefined {
  return commands.get(child);
}

export function onTimeout(child: ChildProcess, listener: () => void): void {
  timeoutListeners.set(child, listener);
}

export function isPipe(entry: unknown, index = 0): boolean {
  return entry === "pipe" || entry === "overlapped" || ((entry === undefined || entry === null) && index < 3);
}

export function streamsRead(stdio: unknown[]): string[] {
  return stdio.flatMap((entry, index) =>
    entry === IPC ? IPC : index > 0 && isPipe(entry, index) ? streamName(index) : [],
  );
}

/** `given` is what the agent asked for, and `launch` what a live command really starts. */
export function standIn(
  child: ChildProcess,
  command: Command,
  port: Port,
  given: Given,
  launch: Given,
  spawn: Spawn,
): number {
  const live = command.isLive ? startReal(command, launch, spawn, port.commands?.scratch ?? "") : undefined;
  const { error } = command.start;
  const internals = child as unknown as Internals;
  const { onexit } = internals._handle ?? {};
  const hold = (isAwaited: boolean) => {
    command.isAwaited = isAwaited;
    live?.[isAwaited ? "ref" : "unref"]();
  };
  const handle = {
    pid: error ? undefined : commandPid(port, command),
    spawn: () => (error ? errorNumber(error.code) : 0),
    kill(signal: number): number {
      if (error) return errorNumber("ESRCH");
      if (signal !== 0) command.say({ type: "kill", signal: signalName(signal) });
      live?.kill(signal);
      return 0;
    },
    ref: () => hold(true),
    unref: () => hold(false),
    close() {},
    onexit,
  };
  Object.assign(child, { _handle: handle });
  commands.set(child, command);

  const takers = new Map<string, (event: ChildEvent) => void>();
  const closers: (() => void)[] = [];
  // The agent's listeners run where it started the child.
  const context = new AsyncResource("PROCESSWRAP");
  const take = (event: ChildEvent) => {
    if ("stream" in event) return takers.get(event.stream)?.(event);
    if (event.type === "timeout") return timeoutListeners.get(child)?.();
    forgetPid(command);
    for (const close of closers) close();
    onexit?.(event.exit.code ?? 0, event.exit.signal ?? "");
  };
  command.listen((event) => context.runInAsyncScope(take, undefined, event));
  const result = spawn.call(child, { ...given, stdio: "ignore" });

  const awaitClose = () => {
    internals._closesNeeded++;
    return () =>
      ++internals._closesGot === internals._closesNeeded && child.emit("close", child.exitCode, child.signalCode);
  };
  const stdio = given.stdio.map((entry, index) => {
    const name = streamName(index);
    const fd = index > 0 && !live ? passedDescriptor(entry, index) : undefined;
    if (fd !== undefined && !error) {
      const output = outputTo(fd);
      takers.set(name, (event) => event.type === "out" && output.write(event.bytes));
      closers.push(output.close);
    }
    if (entry === IPC && !error) takers.set(IPC, openMessageChannel(child, command, live, awaitClose()));
    if (!isPipe(entry, index)) return null;
    const pipe = new CommandPipe(command, name, error ? undefined : (live?.stdio[index] as Duplex | undefined));
    takers.set(name, (event) => pipe.receive(event));
    if (index > 0) pipe.once("close", awaitClose());
    if (index > 0 && error) real.setImmediate(() => pipe.receive({ type: "out-end", stream: name }));
    return pipe;
  });
  Object.assign(child, { stdin: stdio[0], stdout: stdio[1], stderr: stdio[2], stdio });
  return result;
}
