import fs from "node:fs";
import { PassThrough } from "node:stream";
import { promisify } from "node:util";
import { outsideRuns, type Port } from "../../engine/port.js";
import { asInput, type Input, inputBytes, STDIN } from "../../session/stdin.js";
import { type BoundaryHost, intercept } from "../boundary.js";
import { type HiddenInput, isEchoOff } from "./hidden-input.js";
import { edited } from "./keys.js";
import { inputOf } from "./piped-input.js";

const STDIN_FILES: unknown[] = [0, "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

type Encoded = BufferEncoding | { encoding?: BufferEncoding | null } | null | undefined;

/** Captures the reads that go to stdin as a file, past `process.stdin`. Each call is one step. */
export function captureDescriptor(host: BoundaryHost, terminal: Terminal): void {
  const { readFileSync, readSync } = fs;
  const readFile = promisify(fs.readFile);
  const readFilePromised = fs.promises.readFile;
  const reads = new DescriptorReads(terminal);
  const ifStdin = (handle: (port: Port, args: unknown[]) => unknown, fileOf = (args: unknown[]) => args[0]) =>
    intercept(({ args, proceed }) => {
      const port = STDIN_FILES.includes(fileOf(args)) ? host.port() : undefined;
      return port ? handle(port, args) : proceed();
    });

  const wholeNow = ifStdin((port, [file, options]) => {
    const bytes = reads.now(port, () => readFileSync(file as string));
    return decoded(bytes, options);
  });
  const wholePromised = ifStdin(async (port, [file, options]) =>
    decoded(await reads.later(port, () => readFilePromised(file as string)), options),
  );
  const wholeWithCallback = ifStdin((port, [file, ...rest]) => {
    const callback = rest.at(-1) as (error: unknown, data?: unknown) => void;
    const reading = reads.later(port, () => readFile(file as string));
    reading.then(
      (bytes) => process.nextTick(callback, null, decoded(bytes, rest.at(-2))),
      (error) => process.nextTick(callback, error),
    );
  });
  const someNow = ifStdin((port, [, view, ...place]) => {
    const target = targetOf(view as ArrayBufferView, place);
    return reads.into(port, target, () => target.subarray(0, readSync(0, target, 0, target.length, null)));
  });
  const streamed = ifStdin(
    (_, [, options]) => process.stdin.pipe(new PassThrough({ encoding: encodingOf(options) })),
    ([file, options]) => (options as { fd?: unknown } | undefined)?.fd ?? file,
  );
  host.patch(fs, "readFileSync", wholeNow);
  host.patch(fs.promises, "readFile", wholePromised);
  host.patch(fs, "readFile", wholeWithCallback);
  host.patch(fs, "readSync", someNow);
  host.patch(fs, "createReadStream", streamed);
}

/** The part of its buffer that a `readSync` may fill. The place is two numbers, or an object. */
function targetOf(view: ArrayBufferView, [first, second]: unknown[]): Buffer {
  const place = typeof first === "object" ? first : { offset: first, length: second };
  const { offset = 0, length = view.byteLength - offset } = (place ?? {}) as { offset?: number; length?: number };
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength).subarray(offset, offset + length);
}

function encodingOf(options: unknown): BufferEncoding | undefined {
  const given = options as Encoded;
  return (typeof given === "string" ? given : given?.encoding) ?? undefined;
}

function decoded(bytes: Buffer, options: unknown): Buffer | string {
  const encoding = encodingOf(options);
  return encoding ? bytes.toString(encoding) : bytes;
}

export interface Terminal {
  hidden: HiddenInput;
  isTerminal(): boolean;
  isRaw(): boolean;
}

/** Reads of stdin as a file. When recording, the agent gets the bytes that were read, whatever is stored. */
class DescriptorReads {
  /** A placeholder may be longer than the secret, and so than the agent's buffer. */
  private leftOver: Buffer = Buffer.alloc(0);
  private rawKeys = "";

  constructor(private readonly terminal: Terminal) {}

  /** The whole of stdin. */
  now(port: Port, readLive: () => Buffer): Buffer {
    return this.read(port, "all", readLive).bytes;
  }

  async later(port: Port, readLive: () => Promise<Buffer>): Promise<Buffer> {
    let live: Buffer | undefined;
    const value = await port.invoke({ ...STDIN, input: { read: "all" } }, async () => {
      live = await outsideRuns(readLive);
      return this.stored(live, port);
    });
    return live ?? inputBytes(asInput(value));
  }

  /** One read into the agent's buffer. Returns the number of bytes. */
  into(port: Port, target: Buffer, readLive: () => Buffer): number {
    // A count of 0 would mean the end of input, so the reads that stored nothing are passed over.
    for (let isEnd = false; this.leftOver.length === 0 && !isEnd; )
      ({ bytes: this.leftOver, isEnd } = this.read(port, "some", readLive));
    const count = this.leftOver.copy(target);
    this.leftOver = this.leftOver.subarray(count);
    return count;
  }

  private read(port: Port, read: "all" | "some", readLive: () => Buffer): { bytes: Buffer; isEnd: boolean } {
    let live: Buffer | undefined;
    const value = port.invoke({ ...STDIN, input: { read } }, () => {
      live = outsideRuns(readLive);
      return this.stored(live, port);
    });
    return { bytes: live ?? inputBytes(asInput(value)), isEnd: value === null };
  }

  private stored(bytes: Buffer, port: Port): Input {
    if (bytes.length === 0) return null;
    const { hidden, isTerminal, isRaw } = this.terminal;
    if (!isTerminal() || !(isRaw() || isEchoOff())) return inputOf(bytes, port.redactor);

    // Keys typed with no echo may come a byte at a time. They are stored as one placeholder, with the read that ends their line.
    this.rawKeys += bytes.toString("latin1");
    const keys = Buffer.from(this.rawKeys, "latin1").toString();
    const end = keys.at(-1) ?? "";
    if (!/[^\P{Cc}\b\u007f]/u.test(end)) return { text: "" };
    this.rawKeys = "";
    return { text: hidden.hide(edited(keys.slice(0, -1))), end };
  }
}
