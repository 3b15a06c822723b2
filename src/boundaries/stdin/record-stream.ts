import { Socket } from "node:net";
import { type Port, real } from "../../engine/port.js";
import { type BoundaryHost, intercept, observe } from "../boundary.js";
import { type HiddenInput, isEchoOff } from "./hidden-input.js";
import { inputsOf, safeLength } from "./piped-input.js";
import { Readers } from "./readers.js";
import { remembered } from "./remembered.js";
import { Typing } from "./typing.js";

const TAIL_WAIT_MS = 20;

/** The agent keeps Node's own stream, and what is pushed into it becomes steps on the way. */
export function recordStream(
  host: BoundaryHost,
  stream: NodeJS.ReadStream,
  port: Port,
  hidden: HiddenInput,
): NodeJS.ReadStream {
  remembered(port, "buffer", stream.readableHighWaterMark);
  new StreamRecorder(host, stream, port, hidden);
  return stream;
}

class StreamRecorder {
  private readonly readers: Readers;
  private readonly typing: Typing | undefined;
  private readonly push: (chunk: Buffer | null) => boolean;
  /** What Node read ahead while nobody listened. It becomes a step only if somebody does. */
  private readonly held: (Buffer | null)[] = [];
  private tail: Buffer = Buffer.alloc(0);
  private tailTimer: NodeJS.Timeout | undefined;

  constructor(
    host: BoundaryHost,
    private readonly stream: NodeJS.ReadStream,
    private readonly port: Port,
    private readonly hidden: HiddenInput,
  ) {
    this.readers = new Readers(host, stream, port, () => this.releaseSoon());
    this.push = stream.push.bind(stream);
    host.patch(stream, "push", () => (chunk: Buffer | string | null) => this.read(chunk));
    this.typing = stream.isTTY ? this.watchKeys(host) : undefined;
  }

  private read(chunk: Buffer | string | null): boolean {
    real.clearTimeout(this.tailTimer);
    const fresh = Buffer.from(chunk ?? "");
    const bytes = Buffer.concat([this.tail, fresh]);
    const length = chunk === null || this.stream.isTTY ? bytes.length : safeLength(bytes, fresh.length);
    this.tail = bytes.subarray(length);
    if (this.tail.length > 0) this.awaitRest();
    if (chunk !== null) return this.offer(bytes.subarray(0, length));
    if (length === 0) return this.offer(null);
    this.offer(bytes);
    this.held.push(null);
    this.releaseSoon();
    return false;
  }

  /** A file always has more, or an end. A pipe's writer may be waiting for an answer. */
  private awaitRest(): void {
    if (!(this.stream instanceof Socket)) return;
    const waiting = this.tail;
    const stopWaiting = () => {
      if (this.tail !== waiting || this.stream.destroyed) return;
      if (!this.readers.listening || this.stream.readableLength > 0 || this.held.length > 0) return this.awaitRest();
      this.tail = Buffer.alloc(0);
      this.offer(waiting);
    };
    // Timers run before the poll for input, which must have its turn first.
    this.tailTimer = real.setTimeout(() => real.setImmediate(stopWaiting), TAIL_WAIT_MS).unref();
  }

  private offer(chunk: Buffer | null): boolean {
    if (this.held.length === 0 && this.readers.listening) return this.deliver(chunk);
    this.held.push(chunk);
    return false;
  }

  private releaseSoon(): void {
    if (this.held.length === 0 || !this.readers.listening) return;
    real.setImmediate(() => {
      const chunk = this.readers.listening ? this.held.shift() : undefined;
      if (chunk === undefined) return;
      this.deliver(chunk);
      this.releaseSoon();
    });
  }

  private deliver(chunk: Buffer | null): boolean {
    const { stream, readers, typing } = this;
    readers.nextRead();
    try {
      if (chunk && typing && stream.isRaw) return typing.read(chunk.toString(), () => this.push(chunk));
      const isHidden = chunk && stream.isTTY && isEchoOff();
      const kept = isHidden ? Buffer.from(this.hidden.hide(chunk.toString())) : chunk;
      const ports = (kept ? inputsOf(kept, this.port.redactor) : [null]).map((input) => readers.record(input));
      return (ports.at(-1) ?? this.port).enter(() => this.push(chunk));
    } finally {
      readers.nextRead();
    }
  }

  private watchKeys(host: BoundaryHost): Typing {
    const { stream, readers, hidden, port } = this;
    const typing = new Typing({ host, stream, readers, hidden, redactor: port.redactor });
    const watchKeypresses = intercept(({ args: [event, , details], proceed }) => {
      const key = event === "keypress" ? (details as { sequence?: string } | undefined)?.sequence : undefined;
      if (key && stream.isRaw && readers.editor) typing.press(key);
      return proceed();
    });
    const watchMode = observe(([raw]) => {
      if (raw) return;
      typing.settle();
      typing.clear();
    });
    host.patch(stream, "emit", watchKeypresses);
    host.patch(stream, "setRawMode", watchMode);
    port.beforeEachStep(() => typing.settle());
    process.on("exit", () => typing.settle());
    return typing;
  }
}
