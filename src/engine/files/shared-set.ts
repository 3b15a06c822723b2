import { openSync, readSync, writeSync } from "./disk.js";

const CHUNK_BYTES = 64 * 1024;

/** A set of strings that only grows, and that all the processes of a run see. It is a file to which each appends. */
export class SharedSet {
  private readonly items = new Set<string>();
  private readonly descriptor: number;
  private readonly chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  private offset = 0;

  /** What is added while `isPublic` is false stays in this process. */
  constructor(
    file: string,
    private readonly isPublic = () => true,
  ) {
    this.descriptor = openSync(file, "a+");
  }

  add(item: string): void {
    if (this.items.has(item)) return;
    this.items.add(item);
    if (this.isPublic()) writeSync(this.descriptor, `${item}\0`);
  }

  /** With what the other processes have added by now. */
  get current(): ReadonlySet<string> {
    for (;;) {
      const count = readSync(this.descriptor, this.chunk, 0, CHUNK_BYTES, this.offset);
      const end = count > 0 ? this.chunk.lastIndexOf(0, count - 1) : -1;
      if (end < 0) return this.items;
      for (const item of this.chunk.toString("utf8", 0, end).split("\0")) this.items.add(item);
      this.offset += end + 1;
    }
  }
}
