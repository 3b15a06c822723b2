/** Commands in a pseudo-terminal. node-pty starts them from a native addon, which is known by its exports, as it may be bundled. */
import { AsyncResource } from "node:async_hooks";
import fs from "node:fs";
import { constants, devNull } from "node:os";
import tty from "node:tty";
import { type ChildEvent, type Command, installOnce, outsideRuns, type Port, real } from "../../engine/port.js";
import {
  type AnyFunction,
  type BoundaryHost,
  callbackOf,
  intercept,
  interceptInRuns,
  type MethodCall,
  observe,
} from "../boundary.js";
import { planLaunch } from "./launch.js";
import { commandPid, forgetPid, signalName } from "./pids.js";
import { CommandPipe } from "./pipe.js";

interface Terminal {
  command: Command;
  pipe?: CommandPipe;
}

type Addon = Record<string, AnyFunction>;

/** By the descriptor that the agent holds. A served one has the null device, only to keep its number. */
const terminals = new Map<unknown, Terminal>();

export function captureTerminals(host: BoundaryHost): void {
  const onLoad = observe(([module]) => {
    const addon = Object((module as { exports: unknown }).exports) as Addon;
    const has = (...names: string[]) => names.every((name) => typeof addon[name] === "function");
    if (has("fork", "open", "resize")) captureAddon(addon, host);
    else if (has("startProcess", "resize", "kill")) host.patch(addon, "startProcess", interceptInRuns(startOnWindows));
  });
  host.patch(process, "dlopen", onLoad);
}

function captureAddon(addon: Addon, host: BoundaryHost): void {
  host.patch(
    addon,
    "fork",
    intercept((call) => fork(call, host.port())),
  );
  const unlessServed = intercept(({ args: [fd], proceed }) =>
    terminals.get(fd)?.command.isLive === false ? undefined : proceed(),
  );
  for (const name of ["resize", "process"]) if (addon[name]) host.patch(addon, name, unlessServed);

  installOnce("terminal streams", () => {
    const construct: ProxyHandler<typeof tty.ReadStream>["construct"] = (ReadStream, args, newTarget) => {
      const terminal = terminals.get(args[0]);
      if (!terminal || terminal.pipe) return Reflect.construct(ReadStream, args, newTarget);
      return openStream(terminal, args[0], () => new ReadStream(args[0]));
    };
    host.patch(tty, "ReadStream", (ReadStream) => new Proxy(ReadStream, { construct }));
    host.patch(fs, "write", intercept(write));
  });
}

function fork({ args, proceed }: MethodCall<unknown>, port: Port | undefined): unknown {
  const [file, words, envPairs, cwd] = args as [string, string[], string[], string];
  const given = { file, args: [file, ...words], cwd, envPairs };
  const { command, launch } = planLaunch(port, given, { reading: ["stdout"], isCommand: true });
  const rest = args.slice(4);
  const start = (others: unknown[]) =>
    proceed([launch.file, launch.args.slice(1), launch.envPairs, launch.cwd, ...others]) as { fd: number; pid: number };
  if (!command || !port) return start(rest);

  const onExit = callbackOf(rest);
  const hearExit = (code: number, signal: number) =>
    command.hear({ type: "exit", exit: signal ? { code: null, signal: signalName(signal) } : { code, signal: null } });
  let started = { fd: -1, pid: 0 };
  try {
    if (command.isLive) started = start(rest.map((arg) => (arg === onExit ? hearExit : arg)));
    if (command.isLive) command.start.pid = started.pid;
  } catch (error) {
    command.start.error = { code: "EAGAIN" };
    command.listen(() => {});
    throw error;
  }
  const terminal: Terminal = { command };
  const take = (event: ChildEvent) => {
    if (event.type !== "exit") return terminal.pipe?.receive(event);
    forgetPid(command);
    onExit?.(event.exit.code ?? 0, constants.signals[event.exit.signal as NodeJS.Signals] ?? 0);
  };
  command.listen(AsyncResource.bind(take));
  if (command.start.error) throw new Error("forkpty(3) failed.");
  const fd = command.isLive ? started.fd : outsideRuns(() => fs.openSync(devNull, "r+"));
  terminals.set(fd, terminal);
  return { pty: devNull, ...started, fd, pid: commandPid(port, command) };
}

function openStream(terminal: Terminal, fd: number, openReal: () => tty.ReadStream): CommandPipe {
  const { command } = terminal;
  const pipe = new CommandPipe(command, "stdout", command.isLive ? outsideRuns(openReal) : undefined, "stdin");
  terminal.pipe = pipe;
  return pipe.once("close", () => {
    if (terminals.get(fd) === terminal) terminals.delete(fd);
    if (!command.isLive) outsideRuns(() => fs.closeSync(fd));
  });
}

/** Later versions write to the descriptor, and not to the stream. They try again for what was not taken. */
function write({ args, proceed }: MethodCall<unknown>): unknown {
  const [fd, buffer, offset] = args;
  const { command } = terminals.get(fd) ?? {};
  const done = callbackOf(args);
  if (!command || !done || !Buffer.isBuffer(buffer)) return proceed();
  const bytes = buffer.subarray(Number(offset) || 0);
  command.say({ type: "in", stream: "stdin", bytes: Buffer.from(bytes) });
  const finish = AsyncResource.bind((error: unknown) => done(error, bytes.length, buffer));
  if (!command.isLive) return process.nextTick(finish, null);
  const send = (rest: Buffer) => {
    const sent = (error: NodeJS.ErrnoException | null, length = 0) => {
      const isOpen = terminals.get(fd)?.command === command;
      if (isOpen && (error ? error.code === "EAGAIN" : length < rest.length))
        real.setImmediate(send, rest.subarray(length));
      else finish(isOpen && error?.code !== "EAGAIN" ? error : null);
    };
    outsideRuns(() => proceed([fd, rest, 0, sent]));
  };
  return send(command.relocation?.inwardBytes(bytes) ?? bytes);
}

/** A Windows console is fed through named pipes and a worker, which are not captured. */
function startOnWindows({ args: [file], proceed }: MethodCall<unknown>, port: Port): unknown {
  port.cannotServe(`the command ${file}`, "commands in a Windows pseudo-terminal are not recorded");
  return proceed();
}
