/** Output that a child writes past the agent, to a descriptor that it inherits or is given. */
import childProcess from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import tty from "node:tty";
import { blockThread } from "../../base/block-thread.js";
import { type ChildEvent, type Command, MAX_COMMAND_BYTES, real, tryOutsideRuns } from "../../engine/port.js";

const { O_APPEND, O_NONBLOCK, O_RDONLY, O_WRONLY } = fs.constants;
/** It ends when its input does, and then removes its files, which tells us that it has copied everything. */
const RELAY = `trap '' INT TERM HUP; tee -a "$1/copy"; rm -rf "$1"`;
/** How long after the exit a silent relay is waited for. A background process may keep it open. */
const LAST_OUTPUT_MS = 1000;

export const STREAM_NAMES = ["stdin", "stdout", "stderr"];
export const streamName = (index: number) => STREAM_NAMES[index] ?? String(index);

/** A file that grows by what the child writes to `fd`. */
interface Copy {
  stream: string;
  identity: string;
  fd: number;
  reader: number;
  offset: number;
  isRelayed: boolean;
}

/**
 * Copies a live child's passed output. A file is read back, and anything else goes through `tee`. A pipe of our own
 * would break a child that outlives the agent, and hold back the output of one that the agent waits for.
 */
export class OutputCopies {
  private copies: Copy[] = [];
  private size = 0;
  private lastGrowthMs: number | undefined;

  constructor(
    private readonly command: Command,
    private readonly scratch: string,
  ) {}

  get isEmpty(): boolean {
    return this.copies.length === 0;
  }

  /** The descriptor to give the child in place of `fd`. */
  add(index: number, fd: number): number {
    try {
      const stats = fs.fstatSync(fd, { bigint: true });
      const identity = `${stats.dev} ${stats.ino}`;
      const known = this.copies.find((copy) => copy.identity === identity);
      if (known) return known.isRelayed ? known.fd : fd;
      if (tty.isatty(fd) || process.platform === "win32") throw new Error("The child must keep its terminal.");
      if (stats.isCharacterDevice()) return fd;
      // The agent writes to its own output too, so what that file gains is not all the child's.
      const isReadable = stats.isFile() && fd > 2 && process.platform === "linux";
      const copy = isReadable ? { fd, reader: fs.openSync(`/dev/fd/${fd}`, "r") } : this.relay(fd);
      const offset = isReadable ? Number(stats.size) : 0;
      this.copies.push({ ...copy, stream: streamName(index), identity, offset, isRelayed: !isReadable });
      return copy.fd;
    } catch {
      this.command.start.uncaptured = true;
      return fd;
    }
  }

  /** Call it once the child has its descriptors. */
  handOver(): void {
    for (const { fd, isRelayed } of this.copies) if (isRelayed) fs.closeSync(fd);
  }

  /** What has been written since the last call. */
  read(): ChildEvent[] {
    return this.copies.flatMap((copy): ChildEvent[] => {
      const added = Number(fs.fstatSync(copy.reader, { bigint: true }).size) - copy.offset;
      if (added <= 0) return [];
      const bytes = Buffer.alloc(Math.min(added, Math.max(0, MAX_COMMAND_BYTES + 1 - this.size)));
      fs.readSync(copy.reader, bytes, 0, bytes.length, copy.offset);
      copy.offset += added;
      this.size += added;
      this.lastGrowthMs &&= this.size > MAX_COMMAND_BYTES ? this.lastGrowthMs : real.now();
      return bytes.length > 0 ? [{ type: "out", stream: copy.stream, bytes }] : [];
    });
  }

  /** After the exit: whether all that the child wrote has been copied. Ask before the last `read`. */
  isComplete(exitMs: number): boolean {
    const isDone = ({ reader, isRelayed }: Copy) => !isRelayed || fs.fstatSync(reader, { bigint: true }).nlink === 0n;
    this.lastGrowthMs ??= exitMs;
    const now = real.now();
    return this.copies.every(isDone) || now > this.lastGrowthMs + LAST_OUTPUT_MS || now > exitMs + 3 * LAST_OUTPUT_MS;
  }

  close(): void {
    for (const { reader } of this.copies.splice(0)) fs.closeSync(reader);
  }

  /** A named pipe, because a script cannot open `/dev/stdout` when that is one of Node's socket pairs. */
  private relay(target: number): Pick<Copy, "fd" | "reader"> {
    const folder = fs.mkdtempSync(path.join(this.scratch, "output-"));
    const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
    const pipe = path.join(folder, "pipe");
    childProcess.execFileSync("mkfifo", [pipe], { env, stdio: "ignore" });
    const input = fs.openSync(pipe, O_RDONLY | O_NONBLOCK);
    const [fd, reader] = [fs.openSync(pipe, O_WRONLY), fs.openSync(path.join(folder, "copy"), "a+")];
    const relay = childProcess.spawn("/bin/sh", ["-c", RELAY, "sh", folder], {
      env,
      stdio: [input, target, "ignore"],
      detached: true,
    });
    relay.on("error", () => {}).unref();
    fs.closeSync(input);
    if (relay.pid === undefined) throw new Error("The relay did not start.");
    return { fd, reader };
  }
}

/**
 * Where a served child's passed output goes. The agent may close `fd` at once, as the child would have its own copy. A
 * descriptor that is closed or broken would have been the child's trouble, so nothing here throws.
 */
export function outputTo(fd: number): { write(bytes: Buffer): void; close(): void } {
  const identityOf = () => tryOutsideRuns(() => fs.fstatSync(fd, { bigint: true }).ino);
  const identity = identityOf();
  const spare =
    fd > 2 ? tryOutsideRuns(() => fs.openSync(`/dev/fd/${fd}`, O_WRONLY | O_APPEND | O_NONBLOCK)) : undefined;
  return {
    write(bytes) {
      const target = identityOf() === identity ? fd : spare;
      if (target !== undefined) tryOutsideRuns(() => writeAll(target, bytes));
    },
    close: () => void tryOutsideRuns(() => spare !== undefined && fs.closeSync(spare)),
  };
}

function writeAll(fd: number, bytes: Buffer): void {
  for (let offset = 0; offset < bytes.length; ) {
    try {
      offset += fs.writeSync(fd, bytes, offset);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      blockThread(1);
    }
  }
}
