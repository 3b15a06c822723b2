import fs from "node:fs";
import { PassThrough } from "node:stream";
import { currentScope, type Scope } from "../../engine/scope.js";
import { DescriptorReads, type Terminal } from "./descriptor-reads.js";

const STDIN_FILES: unknown[] = [0, "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

type Encoded = BufferEncoding | { encoding?: BufferEncoding | null } | null | undefined;

/** Captures the reads that go to stdin as a file, past `process.stdin`. Each call is one step. */
export function captureDescriptor(terminal: Terminal): void {
  const { readFileSync, readFile, readSync, createReadStream } = fs;
  const readFilePromised = fs.promises.readFile;
  const reads = new DescriptorReads(terminal);
  const scopeFor = (file: unknown) => (STDIN_FILES.includes(file) ? currentScope() : undefined);

  patch(fs, "readFileSync", readFileSync, scopeFor, (scope, [file, options]) =>
    decoded(
      reads.now(scope, () => readFileSync(file as string)),
      options,
    ),
  );
  patch(fs.promises, "readFile", readFilePromised, scopeFor, async (scope, [file, options]) =>
    decoded(await reads.later(scope, () => readFilePromised(file as string)), options),
  );
  patch(fs, "readFile", readFile, scopeFor, (scope, [file, ...rest]) => {
    const callback = rest.at(-1) as (error: unknown, data?: unknown) => void;
    const read = () =>
      new Promise<Buffer>((resolve, reject) => {
        readFile(file as string, (error, data) => (error ? reject(error) : resolve(data)));
      });
    reads.later(scope, read).then(
      (bytes) => process.nextTick(callback, null, decoded(bytes, rest.at(-2))),
      (error) => process.nextTick(callback, error),
    );
  });
  patch(fs, "readSync", readSync, scopeFor, (scope, [, view, ...place]) => {
    const target = targetOf(view as ArrayBufferView, place);
    return reads.into(scope, target, () => target.subarray(0, readSync(0, target, 0, target.length, null)));
  });

  const streamScope = (file: unknown, options: unknown) => scopeFor((options as { fd?: unknown })?.fd ?? file);
  patch(fs, "createReadStream", createReadStream, streamScope, (_, [, options]) =>
    process.stdin.pipe(new PassThrough({ encoding: encodingOf(options) })),
  );
}

function patch<Owner extends object>(
  owner: Owner,
  name: keyof Owner,
  original: (...args: never[]) => unknown,
  scopeFor: (first: unknown, second: unknown) => Scope | undefined,
  captured: (scope: Scope, args: unknown[]) => unknown,
): void {
  const apply = (_: unknown, self: unknown, args: unknown[]) => {
    const scope = scopeFor(args[0], args[1]);
    return scope ? captured(scope, args) : Reflect.apply(original, self, args);
  };
  Object.assign(owner, { [name]: new Proxy(original, { apply }) });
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
