import type { ChildProcess } from "node:child_process";
import { finished, Readable, Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { real } from "../../engine/port.js";
import { type BoundaryHost, intercept } from "../boundary.js";

/** Above any real process id, so that an agent which signals the server by its id reaches nothing. */
const NO_PID = 2 ** 30;
/** How long after the exit its output is waited for. A grandchild may keep the pipe open. */
const LAST_OUTPUT_MS = 100;

export interface Exit {
  code: number | null;
  signal: string | null;
  /** Set when it could not be started. */
  error?: unknown;
  /** Whether the agent had closed its input, or killed it. */
  asked: boolean;
}

/** Makes an unstarted `child` look started: or, when it is not `running`, like one that is about to report a failure. */
export function standIn(child: ChildProcess, stdio: unknown[], running: boolean): void {
  const stdin = new Writable({ write: (_chunk, _encoding, done) => done() });
  const [stdout, stderr] = [1, 2].map((fd) => (isPipe(stdio[fd]) ? new Readable({ read() {} }) : null));
  // Clients that let the process exit without them call these, which a real pipe has.
  for (const holder of [child, stdin, stdout, stderr]) Object.assign(holder ?? {}, { ref() {}, unref() {} });
  const kill = () => {
    if (!running || child.exitCode !== null || child.signalCode !== null) return false;
    return Object.assign(child, { killed: true }).killed;
  };
  Object.assign(child, { stdin, stdout, stderr, stdio: [stdin, stdout, stderr], kill });
  child.once("exit", () => stderr?.push(null));
  if (!running) return;
  Object.assign(child, { pid: NO_PID });
  process.nextTick(() => child.emit("spawn"));
}

export function isPipe(setting: unknown): boolean {
  return setting === undefined || setting === null || setting === "pipe" || setting === "overlapped";
}

/** Takes over a child's output and exit events. From now on the agent sees only what `say` and `exit` pass on. */
export class ServerProcess {
  onLine: (line: string) => void = () => {};
  onExit: (exit: Exit) => void = () => {};
  private readonly push: (chunk: unknown) => boolean;
  private readonly emit: (event: string, ...args: unknown[]) => boolean;
  private readonly outputEnded: Promise<void>;
  private asked = false;
  private whenAsked: (() => void) | undefined;

  constructor(
    private readonly host: BoundaryHost,
    private readonly child: ChildProcess,
    private readonly stdin: Writable,
    private readonly stdout: Readable,
  ) {
    this.push = stdout.push.bind(stdout);
    this.emit = child.emit.bind(child);
    this.outputEnded = new Promise((ended) => this.holdOutput(ended));
    this.holdEvents();
    this.noticeRequestsToStop();
  }

  say(line: string): void {
    if (!this.stdout.destroyed) this.push(Buffer.from(`${line}\n`));
  }

  /** A server that ended because it was asked to does not end until the agent asks. */
  exit({ code, signal, error, asked }: Exit): void {
    if (asked && !this.asked) {
      this.whenAsked = () => real.setImmediate(() => this.exit({ code, signal, error, asked }));
      return;
    }
    Object.assign(this.child, { exitCode: code, signalCode: signal });
    this.stdin.destroy();
    this.push(null);
    finished(this.stdout.resume(), { writable: false }, () => this.emit("close", code, signal));
    if (error) this.emit("error", error);
    else this.emit("exit", code, signal);
  }

  /** Ends a real process that is not wanted, without letting it read anything more. */
  dismiss(): void {
    const swallow = (_chunk: unknown, _encoding: unknown, done: () => void) => done();
    Object.assign(this.stdin, { _write: swallow, _writev: null });
    this.onLine = () => {};
    this.onExit = () => {};
    if (this.child.pid !== undefined) process.kill(this.child.pid, "SIGKILL");
  }

  private holdOutput(ended: () => void): void {
    const split = splitLines((line) => this.onLine(line));
    this.host.patch(this.stdout, "push", () => (chunk: Buffer | null) => {
      if (chunk === null) ended();
      else split(chunk);
      return true;
    });
  }

  private holdEvents(): void {
    this.host.patch(this.child, "emit", () => (event: string, ...args: unknown[]) => {
      const failedToStart = event === "error" && this.child.pid === undefined && "syscall" in (args[0] as Error);
      if (event === "exit" || failedToStart) void this.reportExit(failedToStart ? args[0] : undefined);
      else if (event !== "close") return this.emit(event, ...args);
      return true;
    });
  }

  private async reportExit(error: unknown): Promise<void> {
    const exit: Exit = { code: this.child.exitCode, signal: this.child.signalCode, asked: this.asked };
    await new Promise((resolve) => {
      const timer = real.setTimeout(resolve, LAST_OUTPUT_MS);
      void this.outputEnded.then(() => resolve(real.clearTimeout(timer)));
    });
    // The arguments may hold a key, and only what is enumerable is stored.
    if (error) exit.error = Object.defineProperty(error, "spawnargs", { enumerable: false });
    this.onExit(exit);
  }

  private noticeRequestsToStop(): void {
    const ask = () => {
      if (!this.asked) this.whenAsked?.();
      this.asked = true;
    };
    this.host.patch(this.child, "kill", (kill) => (signal) => {
      if (signal !== 0) ask();
      return kill.call(this.child, signal);
    });
    this.stdin.once("finish", ask).once("close", ask);
  }
}

/** Gives a function that takes chunks, and calls `onLine` with each whole line. */
function splitLines(onLine: (line: string) => void): (chunk: string | Uint8Array) => void {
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
export function watchLines(
  host: BoundaryHost,
  stream: Writable,
  onlyJson: boolean,
  onLine: (line: string) => boolean,
): void {
  let watching = true;
  let mustOpenJson = onlyJson;
  const split = splitLines((line) => {
    watching &&= onLine(line);
  });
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
