import fs from "node:fs";
import { PassThrough } from "node:stream";
import { callbackify, promisify } from "node:util";
import { asObject } from "../../base/json.js";
import { outsideRuns, type Port } from "../../engine/port.js";
import { asInput, type Input, inputBytes, STDIN } from "../../session/stdin.js";
import { type BoundaryHost, intercept } from "../boundary.js";
import { edited, type Hide } from "./hidden-input.js";
import { inputOf } from "./record-stream.js";

const STDIN_FILES: unknown[] = [0, "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

/** Captures the reads that go to stdin as a file, past `process.stdin`. Each call is one step. */
export function captureDescriptor(host: BoundaryHost, hide: Hide, isTypedUnseen: () => boolean): void {
  const { readFileSync, readSync, readFile: readFileWithCallback } = fs;
  const readFilePromised = fs.promises.readFile;
  /** A placeholder may be longer than the secret, and so than the agent's buffer. */
  let leftOver: Buffer = Buffer.alloc(0);
  let unseenKeys: Buffer = Buffer.alloc(0);

  /** When recording, the agent gets the bytes that were read, whatever is stored. On replay it gets an `Input`. */
  function read(port: Port, amount: "all" | "some", readLive: () => Buffer | Promise<Buffer>): unknown {
    let isLive = false;
    const stored = (value: unknown) => (isLive ? storedInput(value as Buffer, port) : value);
    return port.invoke({ ...STDIN, input: { read: amount }, stored }, () => {
      isLive = true;
      return outsideRuns(readLive);
    });
  }

  function storedInput(bytes: Buffer, port: Port): Input {
    if (bytes.length === 0) return null;
    if (!isTypedUnseen()) return inputOf(bytes, port.redactor);

    // Keys typed with no echo may come a byte at a time. They are stored as one placeholder, with the read that ends their line.
    unseenKeys = Buffer.concat([unseenKeys, bytes]);
    const keys = unseenKeys.toString();
    const end = keys.at(-1) ?? "";
    if (!/[^\P{Cc}\b\u007f]/u.test(end)) return { text: "" };
    unseenKeys = Buffer.alloc(0);
    return { text: hide(edited(keys.slice(0, -1))), end };
  }

  const ifStdin = (handle: (port: Port, args: unknown[]) => unknown, fileOf = (args: unknown[]) => args[0]) =>
    intercept(({ args, proceed }) => {
      const port = STDIN_FILES.includes(fileOf(args)) ? host.port() : undefined;
      return port ? handle(port, args) : proceed();
    });

  const wholeNow = ifStdin((port, [file, options]) => {
    const value = read(port, "all", () => readFileSync(file as string));
    return decoded(value, options);
  });
  const wholePromised = ifStdin(async (port, [file, options]) =>
    decoded(await read(port, "all", () => readFilePromised(file as string)), options),
  );
  const wholeWithCallback = ifStdin((port, [file, ...rest]) => {
    const readLive = () => promisify(readFileWithCallback)(file as string);
    callbackify(async () => decoded(await read(port, "all", readLive), rest.at(-2)))(rest.at(-1) as () => void);
  });
  const someNow = ifStdin((port, [, view, ...place]) => {
    const target = targetOf(view as ArrayBufferView, place);
    // A count of 0 would mean the end of input, so the reads that stored nothing are passed over.
    while (leftOver.length === 0) {
      const value = read(port, "some", () => target.subarray(0, readSync(0, target, 0, target.length, null)));
      leftOver = inputBytes(asInput(value));
      if (value === null || Buffer.isBuffer(value)) break;
    }
    const count = leftOver.copy(target);
    leftOver = leftOver.subarray(count);
    return count;
  });
  const streamed = ifStdin(
    (_, [, options]) => process.stdin.pipe(new PassThrough({ encoding: encodingOf(options) })),
    ([file, options]) => asObject(options).fd ?? file,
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
  return (typeof options === "string" ? options : asObject(options).encoding) as BufferEncoding | undefined;
}

function decoded(value: unknown, options: unknown): Buffer | string {
  const bytes = inputBytes(asInput(value));
  const encoding = encodingOf(options);
  return encoding ? bytes.toString(encoding) : bytes;
}
