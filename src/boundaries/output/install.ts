import tty from "node:tty";
import { isMainThread } from "node:worker_threads";
import type { Port } from "../../engine/port.js";
import { type OutputDescriptor, STREAM_NAMES } from "../../session/output.js";
import { type Boundary, type BoundaryHost, intercept } from "../boundary.js";
import { asOneWrite, bytesOf, captureDescriptors } from "./descriptors.js";
import { ProcessOutput } from "./process-output.js";
import type { Size } from "./screen.js";
import { PlainText, presentAs, rememberedTerminal } from "./terminal.js";

/** Watches what the process prints. The bytes go where they would have gone, so a terminal stays a terminal. */
export const output: Boundary = {
  name: "output",
  level: "process",
  install(host) {
    const port = host.port();
    if (!port?.effects || host.process.insideTool) return;
    const { isatty } = tty;
    const outputs = { 1: captureOutput(host, port, 1, isatty), 2: captureOutput(host, port, 2, isatty) };
    captureDescriptors(host, (fd, bytes, isDeferred) => outputs[fd].lines.written(bytes, isDeferred));
    host.patch(tty, "isatty", () => (fd) => (fd === 1 || fd === 2 ? outputs[fd].terminal() !== undefined : isatty(fd)));
  },
};

/** Passes on the lines that are still on the screen. Call it before the process's run ends. */
export function flushOutput(port: Port): void {
  for (const flush of flushesOf(port)) flush();
}

export function flushesOf(port: Port): (() => void)[] {
  return port.stateFor("output", () => []);
}

function captureOutput(host: BoundaryHost, port: Port, fd: OutputDescriptor, isatty: (fd: number) => boolean) {
  const name = STREAM_NAMES[fd];
  // A worker's stream is piped to its parent's, and is captured there.
  const openReal: (() => tty.WriteStream) | undefined = isMainThread
    ? Object.getOwnPropertyDescriptor(process, name)?.get?.bind(process)
    : undefined;
  const liveSize = (): Size => ({ columns: openReal?.().columns ?? 0, rows: openReal?.().rows ?? 0 });
  let known: { size: Size | undefined } | undefined;
  const terminal = () => {
    known ??= { size: rememberedTerminal(port, fd, isatty(fd) ? liveSize() : undefined) };
    return known.size;
  };
  const lines = new ProcessOutput(port, fd, terminal);
  flushesOf(port).push(() => lines.flush());

  const watch = (stream: tty.WriteStream) => {
    const size = terminal();
    const plain = size && !isatty(fd) ? new PlainText(size) : undefined;
    const write = stream.write.bind(stream);
    if (port.isReplaying) presentAs(stream, size);
    else if (size) cutAtResize(host, stream, lines);
    if (plain) flushesOf(port).push(() => stream.writable && asOneWrite(() => write(plain.end())));

    const capture = intercept(({ args, proceed }) => {
      const [chunk, encoding] = args;
      if (typeof chunk !== "string" && !ArrayBuffer.isView(chunk)) return proceed();
      const bytes = bytesOf(chunk, encoding);
      lines.written(bytes);
      const callbacks = args.filter((arg) => typeof arg === "function");
      return asOneWrite(() => proceed(plain ? [plain.convert(bytes), ...callbacks] : args));
    });
    for (const method of ["write", "end"] as const) host.patch(stream, method, capture);
    return stream;
  };
  // Opening the stream makes a pipe non-blocking, so it waits until the agent asks.
  let stream: tty.WriteStream | undefined;
  if (openReal) host.patch(process, name, { get: () => (stream ??= watch(openReal())) });
  return { lines, terminal };
}

/** Replay keeps the first size, so it would draw the rest differently. A listener would change what the agent sees. */
function cutAtResize(host: BoundaryHost, stream: tty.WriteStream, lines: ProcessOutput): void {
  const { columns, rows } = stream;
  const check = intercept(({ proceed }) => {
    if (stream.columns !== columns || stream.rows !== rows) lines.cut("the terminal was resized");
    return proceed();
  });
  host.patch(stream, "emit", check);
}
