import { ChildProcess } from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";

/**
 * Stands in for this process's stdio while the command line runs in it. A child that would inherit a stream gets a pipe
 * in its place, and the first to inherit stdin is given `input`. A child's output is listed where the child started.
 */
export function captureStdio(input) {
  const pieces = { 1: [], 2: [] };
  let unread = input;
  const { spawn } = ChildProcess.prototype;
  const { writeSync } = fs;

  // `spawn`, `exec`, `execFile` and `fork` all end in this method.
  function spawnPiped(options) {
    if (!Array.isArray(options.stdio)) return spawn.call(this, options);
    const inherited = options.stdio.map((kind, fd) => (kind === "inherit" ? fd : kind));
    const stdio = inherited.map((kind) => (Number.isInteger(kind) ? "pipe" : kind));
    const result = spawn.call(this, { ...options, stdio });
    for (const [fd, name] of ["stdin", "stdout", "stderr"].entries()) {
      const pipe = this[name];
      if (!pipe || !Number.isInteger(inherited[fd])) continue;
      // The caller asked for no pipe, so it must not find one.
      this[name] = null;
      if (fd > 0) pieces[inherited[fd]].push(text(pipe));
      else if (input !== null) {
        pipe.on("error", () => {}).end(unread);
        unread = undefined;
      }
    }
    return result;
  }
  ChildProcess.prototype.spawn = spawnPiped;

  // `tellUser` writes straight to the descriptor.
  fs.writeSync = (fd, data, ...rest) => {
    if (fd !== 2) return writeSync(fd, data, ...rest);
    pieces[2].push(String(data));
    return Buffer.byteLength(data);
  };
  syncBuiltinESMExports();

  const streamOf = (fd) =>
    new Writable({
      write(chunk, _, done) {
        pieces[fd].push(String(chunk));
        done();
      },
    });
  const outputOf = async (fd) => (await Promise.all(pieces[fd])).join("");
  return {
    stdout: streamOf(1),
    stderr: streamOf(2),
    restore() {
      ChildProcess.prototype.spawn = spawn;
      fs.writeSync = writeSync;
      syncBuiltinESMExports();
    },
    /** Waits, as a reader of a pipe would, until the last process that holds one has ended. */
    output: async () => ({ stdout: await outputOf(1), stderr: await outputOf(2) }),
  };
}
