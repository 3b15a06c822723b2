import type { Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { type BoundaryHost, intercept } from "../boundary.js";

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
