import type { Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";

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
 * Shows `see` each chunk before it is written, in the writer's own async context, which `_write` would lose. Returns the
 * function that stops it.
 */
export function watchWrites(stream: Writable, see: (chunk: string | Uint8Array) => void): () => void {
  let watching = true;
  for (const name of ["write", "end"] as const) {
    const original = stream[name] as (...args: unknown[]) => unknown;
    const value = function (this: Writable, ...args: unknown[]) {
      const [chunk] = args;
      if (watching && (typeof chunk === "string" || chunk instanceof Uint8Array)) see(chunk);
      return original.apply(this, args);
    };
    Object.defineProperty(stream, name, { value, writable: true, configurable: true });
  }
  return () => {
    watching = false;
  };
}

/** Calls `onLine` with each line written, until it returns false or the first chunk shows that this is not JSON. */
export function watchJsonLines(stream: Writable, onLine: (line: string) => boolean): void {
  let first = true;
  const split = splitLines((line) => {
    if (!onLine(line)) stop();
  });
  const stop = watchWrites(stream, (chunk) => {
    if (chunk.length === 0) return;
    if (first && chunk[0] !== "{" && chunk[0] !== "{".charCodeAt(0)) return stop();
    first = false;
    split(chunk);
  });
}
