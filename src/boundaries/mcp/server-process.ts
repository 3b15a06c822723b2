import type { ChildProcess } from "node:child_process";
import { finished, Readable, Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { real } from "../../engine/port.js";
import { type BoundaryHost, intercept } from "../boundary.js";
import { NO_PID } from "../processes/pids.js";
import { isPipe } from "../processes/stand-in.js";

/** How long after the exit its output is waited for. A grandchild may keep the pipe open. */
const LAST_OUTPUT_MS = 100;

export interface ServerExit {
  code: number | null;
  signal: string | null;
  /** Set when it could not be started. */
  error?: unknown;
  /** Whether the agent had closed its input, or killed it. */
  asked: boolean;
}

const discard = (_chunk: unknown, _encoding: unknown, done: () => void) => done();

/** Makes an unstarted `child` look started: or, when it is not `running`, like one that is about to report a failure. */
export function standIn(child: ChildProcess, stdio: unknown[], running: boolean): void {
  const stdin = new Writable({ write: discard });
  const [stdout, stderr] = [1, 2].map((fd) => (isPipe(stdio[fd]) ? new Readable({ read() {} }) : null));
  // Clients that let the process exit without them call these, which a real pipe has.
  for (const holder of [child, stdin, stdout, stderr]) Object.assign(holder ?? {}, { ref() {}, unref() {} });
  const isAlive = () => running && child.exitCode === null && child.signalCode === null;
  const kill = () => isAlive() && Object.assign(child, { killed: true }).killed;
  Object.assign(child, { stdin, stdout, stderr, stdio: [stdin, stdout, stderr], kill });
  child.once("exit", () => stderr?.push(null));
  if (!running) return;
  Object.assign(child, { pid: NO_PID });
  process.nextTick(() => child.emit("spawn"));
}

export type ServerProcess = ReturnType<typeof takeOver>;

/** Takes over a child's output and exit events. From now on the agent sees only what `say` and `exit` pass on. */
export function takeOver(host: BoundaryHost, child: ChildProcess, stdin: Writable, stdout: Readable) {
  const push = stdout.push.bind(stdout);
  const emit: (event: string, ...args: unknown[]) => boolean = child.emit.bind(child);
  /** What the real process does is told to these. */
  const listeners: { onLine?(line: string): void; onExit?(exit: ServerExit): void } = {};
  let askedToStop = false;
  let whenAsked: (() => void) | undefined;

  const split = splitLines((line) => listeners.onLine?.(line));
  const outputEnded = new Promise<void>((ended) => {
    host.patch(stdout, "push", () => (chunk: Buffer | null) => {
      if (chunk === null) ended();
      else split(chunk);
      return true;
    });
  });
  host.patch(child, "emit", () => (event: string, ...args: unknown[]) => {
    const failedToStart = event === "error" && child.pid === undefined && "syscall" in (args[0] as Error);
    if (event === "exit" || failedToStart) void reportExit(failedToStart ? args[0] : undefined);
    else if (event !== "close") return emit(event, ...args);
    return true;
  });
  host.patch(child, "kill", (kill) => (signal) => {
    if (signal !== 0) askToStop();
    return kill.call(child, signal);
  });
  stdin.once("finish", askToStop).once("close", askToStop);

  function askToStop(): void {
    if (!askedToStop) whenAsked?.();
    askedToStop = true;
  }

  async function reportExit(error: unknown): Promise<void> {
    const ending: ServerExit = { code: child.exitCode, signal: child.signalCode, asked: askedToStop };
    await new Promise((resolve) => {
      const timer = real.setTimeout(resolve, LAST_OUTPUT_MS);
      void outputEnded.then(() => resolve(real.clearTimeout(timer)));
    });
    // The arguments may hold a key, and only what is enumerable is stored.
    if (error) ending.error = Object.defineProperty(error, "spawnargs", { enumerable: false });
    listeners.onExit?.(ending);
  }

  function say(line: string): void {
    if (!stdout.destroyed) push(Buffer.from(`${line}\n`));
  }

  /** A server that ended because it was asked to does not end until the agent asks. */
  function exit({ code, signal, error, asked }: ServerExit): void {
    if (asked && !askedToStop) {
      whenAsked = () => real.setImmediate(exit, { code, signal, error, asked });
      return;
    }
    Object.assign(child, { exitCode: code, signalCode: signal });
    stdin.destroy();
    push(null);
    finished(stdout.resume(), { writable: false }, () => emit("close", code, signal));
    if (error) emit("error", error);
    else emit("exit", code, signal);
  }

  return { listeners, say, exit };
}

/** Ends a real process that is not wanted, without letting it read anything more. */
export function dismiss({ pid }: ChildProcess, stdin: Writable): void {
  Object.assign(stdin, { _write: discard, _writev: null });
  if (pid !== undefined) process.kill(pid, "SIGKILL");
}

/** Gives a function that takes chunks, and calls `onLine` with each whole line. */
export function splitLines(onLine: (line: string) => void): (chunk: string | Uint8Array) => void {
  const decoder = new StringDecoder("utf8");
  let unfinished = "";
  return (chunk) => {
    const lines = (typeof chunk === "string" ? chunk : decoder.write(Buffer.from(chunk))).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  };
}

/**
 * Calls `onLine` with each line that is written, in the writer's own async context, which `_write` would lose. It stops
 * when `onLine` returns false or, with `onlyJson`, when the first chunk shows that this is not JSON.
 */
export function watchLines(host: BoundaryHost, stream: Writable, onlyJson: boolean, onLine: (line: string) => unknown) {
  let watching = true;
  let mustOpenJson = onlyJson;
  const split = splitLines((line) => (watching &&= onLine(line) !== false));
  const watch = intercept(({ args: [chunk], proceed }) => {
    if (watching && (typeof chunk === "string" || chunk instanceof Uint8Array) && chunk.length > 0) {
      if (mustOpenJson && chunk[0] !== "{" && chunk[0] !== "{".charCodeAt(0)) watching = false;
      else split(chunk);
      mustOpenJson = false;
    }
    return proceed();
  });
  for (const name of ["write", "end"] as const) host.patch(stream, name, watch);
}
