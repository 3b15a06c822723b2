import fs from "node:fs";
import { asObject } from "../../base/json.js";
import type { OutputDescriptor } from "../../session/output.js";
import { type BoundaryHost, callbackOf, intercept, type MethodCall } from "../boundary.js";

const DESCRIPTORS = new Map<unknown, OutputDescriptor>([
  [1, 1],
  [2, 2],
  ["/dev/stdout", 1],
  ["/dev/stderr", 2],
]);

type OnWrite = (fd: OutputDescriptor, bytes: Uint8Array, isDeferred: boolean) => void;

let isInsideWrite = false;

/** For a write that is captured already. Node may carry it out with another, as it does for a stream to a file. */
export function asOneWrite<T>(write: () => T): T {
  const before = isInsideWrite;
  isInsideWrite = true;
  try {
    return write();
  } finally {
    isInsideWrite = before;
  }
}

/** Captures the writes that go past `process.stdout` and `process.stderr`, as those of fast loggers do. */
export function captureDescriptors(host: BoundaryHost, onWrite: OnWrite): void {
  const ifOutput = (handle: (fd: OutputDescriptor, call: MethodCall<unknown>) => unknown) =>
    intercept((call) => {
      const fd = isInsideWrite ? undefined : DESCRIPTORS.get(call.args[0]);
      return fd ? asOneWrite(() => handle(fd, call)) : call.proceed();
    });
  // A full pipe takes only part of a write, and the caller writes the rest again.
  const now = ifOutput((fd, { args, proceed }) => {
    const count = proceed() as number | undefined;
    onWrite(fd, dataOf(args).subarray(0, count), false);
    return count;
  });
  const later = ifOutput((fd, { args, proceed }) => {
    const callback = callbackOf(args);
    const done = (error: unknown, count: number, ...rest: unknown[]) => {
      if (!error) onWrite(fd, dataOf(args).subarray(0, count), true);
      return callback?.(error, count, ...rest);
    };
    return proceed(args.map((arg) => (callback && arg === callback ? done : arg)));
  });
  for (const name of ["writeSync", "writevSync", "writeFileSync"] as const) host.patch(fs, name, now);
  for (const name of ["write", "writev"] as const) host.patch(fs, name, later);
}

function dataOf([, data, ...rest]: unknown[]): Uint8Array {
  if (Array.isArray(data)) return Buffer.concat(data.map((part) => bytesOf(part)));
  if (typeof data === "string")
    return bytesOf(data, asObject(rest[0]).encoding ?? rest.find((arg) => typeof arg === "string"));
  return bytesOf(data).subarray(Number(typeof rest[0] === "number" ? rest[0] : (asObject(rest[0]).offset ?? 0)));
}

export function bytesOf(data: unknown, encoding?: unknown): Uint8Array {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return Buffer.from(String(data), typeof encoding === "string" && Buffer.isEncoding(encoding) ? encoding : "utf8");
}
