import { AsyncResource } from "node:async_hooks";
import net from "node:net";
import type { Duplex, Readable, Writable } from "node:stream";
import type { ChildEvent, Command } from "../../engine/port.js";
import { systemError } from "./system-errors.js";

type Done = (error?: Error | null) => void;

/** The agent's end of one stream of a command, live or served. It is a socket, as the real one would be. */
export class CommandPipe extends net.Socket {
  readonly #command: Command;
  readonly #name: string;
  readonly #input: string | undefined;
  readonly #real: Duplex | undefined;
  /** How many other children use this stream. Each would have its own copy, which the agent cannot close. */
  #borrowers = 0;
  #hasOutputEnded = false;
  #postponed: (() => void)[] = [];

  /** `real` is the stream of a live child. `input` names what is written to it, which for a terminal is `stdin`. */
  constructor(
    command: Command,
    name: string,
    real: Duplex | undefined,
    input = name === "stdout" || name === "stderr" ? undefined : name,
  ) {
    super({ readable: name !== "stdin" });
    this.#command = command;
    this.#name = name;
    this.#input = input;
    this.#real = real;
    real?.on(
      "error",
      (error: NodeJS.ErrnoException) => error.code === "EPIPE" && command.hear({ type: "broken", stream: name }),
    );
    if (name === "stdin") return;
    real?.on("data", (bytes: Buffer) => command.hear({ type: "out", stream: name, bytes }));
    real?.on("close", () => this.destroyed || command.hear({ type: "out-end", stream: name }));
  }

  receive(event: ChildEvent): void {
    if (this.destroyed) return;
    if (event.type === "broken") this.destroy(systemError("EPIPE", "write"));
    else if (event.type === "out" && !this.push(event.bytes)) this.#real?.pause();
    else if (event.type === "out-end") {
      this.#hasOutputEnded = true;
      this.push(null);
      this.read(0);
    }
  }

  /** Connects it to another child's stream, for which the agent gave it as `stdio`. */
  lendTo(other: Readable & Writable, asInput: boolean): void {
    this.#borrowers++;
    other.on("error", () => {});
    if (asInput) this.pipe(other);
    else other.pipe(this, { end: false });
    other.once("close", () => {
      if (--this.#borrowers === 0) for (const work of this.#postponed.splice(0)) work();
    });
  }

  override end(...args: unknown[]): this {
    if (this.#borrowers === 0 || this.#name !== "stdin") return Reflect.apply(super.end, this, args);
    this.#postponed.push(() => this.end(...args));
    return this;
  }

  override destroy(error?: Error): this {
    if (this.#borrowers === 0 || error || this.#hasOutputEnded) return super.destroy(error);
    this.#postponed.push(() => (this.#name === "stdin" ? this.end() : this.destroy()));
    return this;
  }

  override ref(): this {
    (this.#real as net.Socket | undefined)?.ref();
    return this;
  }

  override unref(): this {
    (this.#real as net.Socket | undefined)?.unref();
    return this;
  }

  override _read(): void {
    this.#real?.resume();
  }

  override _write(chunk: Buffer | string, encoding: BufferEncoding, done: Done): void {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk, encoding) : Buffer.from(chunk);
    if (bytes.length > 0) this.#command.say({ type: "in", stream: this.#input ?? this.#name, bytes });
    const sent = this.#command.relocation?.inwardBytes(bytes) ?? bytes;
    let isWaiting = false;
    const written = AsyncResource.bind(() => isWaiting && done());
    isWaiting = this.#real?.writable === true && !this.#real.write(sent, written);
    if (!isWaiting) done();
  }

  override _writev(chunks: { chunk: Buffer | string; encoding: BufferEncoding }[], done: Done): void {
    const bytes = chunks.map(({ chunk, encoding }) =>
      typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk,
    );
    this._write(Buffer.concat(bytes), "binary", done);
  }

  override _final(done: Done): void {
    this.#endInput();
    done();
  }

  override _destroy(error: Error | null, done: Done): void {
    if (!this.writableFinished && !error) this.#endInput();
    if (this.#name !== "stdin" || !this.#real?.writableEnded) this.#real?.destroy();
    this.#command.stopReading(this.#name);
    done(error);
    // A socket says this itself, once its handle has closed.
    process.nextTick(() => this.emit("close", error !== null));
  }

  #endInput(): void {
    if (this.#input !== this.#name || this.#hasOutputEnded) return;
    this.#command.say({ type: "in-end", stream: this.#name });
    this.#real?.end();
  }
}
