import fs from "node:fs";
import os from "node:os";
import { stagingFile } from "../../../exporters/stores/directory.js";

const MAX_IN_MEMORY = 32 * 1024 * 1024;

/** Holds bytes until they are taken back. Past a limit they go to a file with no name, which a crash cannot leave behind. */
export class Spill {
  private inMemory = 0;
  private file: number | undefined;
  private fileSize = 0;

  /** Gives the function that takes them back, once. */
  add(bytes: Buffer): () => Buffer {
    if (this.inMemory >= MAX_IN_MEMORY) return this.write(bytes);
    this.inMemory += bytes.length;
    return () => {
      this.inMemory -= bytes.length;
      return bytes;
    };
  }

  close(): void {
    if (this.file !== undefined) fs.closeSync(this.file);
  }

  private write(bytes: Buffer): () => Buffer {
    if (this.file === undefined) {
      const name = stagingFile(os.tmpdir());
      this.file = fs.openSync(name, "ax+", 0o600);
      fs.unlinkSync(name);
    }
    const [file, position, length] = [this.file, this.fileSize, bytes.length];
    fs.appendFileSync(file, bytes);
    this.fileSize += length;
    return () => {
      const read = Buffer.allocUnsafe(length);
      return read.subarray(0, fs.readSync(file, read, 0, length, position));
    };
  }
}
