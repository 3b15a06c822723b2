import fs from "node:fs";
import { PassThrough } from "node:stream";
import { promisify } from "node:util";
import type { Port } from "../../engine/port.js";
import { type BoundaryHost, intercept } from "../boundary.js";
import { DescriptorReads, type Terminal } from "./descriptor-reads.js";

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
