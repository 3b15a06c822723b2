import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { option } from "../../src/base/advice.js";
import { messageOf, RewindError, systemCodeOf } from "../../src/base/errors.js";
import type { Files } from "./documents.js";

export const DEFAULT_STORE = ".rewind";

/** The files in a store's folder, as `Bucket` is the objects in its bucket. Every failure is STORE_UNAVAILABLE. */
export class Directory implements Files {
  constructor(readonly location: string) {}

  async list(prefix: string): Promise<{ key: string; writtenMs: number }[]> {
    return this.names(prefix).flatMap((name) => {
      const stats = this.unlessMissing("read", () => fs.statSync(path.join(this.location, prefix, name)));
      return stats ? { key: prefix + name, writtenMs: stats.mtimeMs } : [];
    });
  }

  async get(key: string): Promise<Buffer | undefined> {
    return this.unlessMissing("read", () => fs.readFileSync(path.join(this.location, key)));
  }

  async put(key: string, text: string): Promise<void> {
    this.writeIn(path.dirname(key), () => writeAtomically(path.join(this.location, key), text));
  }

  async remove(key: string): Promise<void> {
    this.unlessMissing("delete from", () => fs.rmSync(path.join(this.location, key)));
  }

  names(folder = ""): string[] {
    return this.unlessMissing("read", () => fs.readdirSync(path.join(this.location, folder))) ?? [];
  }

  /** Runs `write`, after creating the store's folder and `folder` in it if need be. */
  writeIn(folder: string, write: () => void): void {
    try {
      const created = fs.mkdirSync(this.location, { recursive: true });
      // Only the default store is hidden from git: a folder that the user named may well be meant for it.
      const isNewDefault = created && path.basename(this.location) === DEFAULT_STORE;
      if (isNewDefault) fs.writeFileSync(path.join(this.location, ".gitignore"), "*\n");
      fs.mkdirSync(path.join(this.location, folder), { recursive: true });
      write();
    } catch (error) {
      throw error instanceof RewindError ? error : this.failure("write to", error);
    }
  }

  /** Returns undefined if `work` meets a file or folder that does not exist. */
  unlessMissing<T>(action: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (systemCodeOf(error) === "ENOENT") return undefined;
      throw this.failure(action, error);
    }
  }

  private failure(action: string, cause: unknown): RewindError {
    const message = `Cannot ${action} the store ${this.location}: ${messageOf(cause)}`;
    const next = `Choose another folder with ${option("store")} or REWIND_STORE.`;
    return new RewindError("STORE_UNAVAILABLE", message, { next, cause });
  }
}

/** The names of files that are being written, or whose writer was killed. The second form is format 1's. */
export const STAGING_NAME = /^\.(?:[\da-f]{16}\.partial|[\da-z]+-[\da-f]{8}\.jsonl)$/;

export function stagingFile(folder: string): string {
  return path.join(folder, `.${randomBytes(8).toString("hex")}.partial`);
}

/** Writes a temporary file and then moves it into place, so that a reader never sees part of the content. */
export function writeAtomically(file: string, content: string | Buffer, move = fs.renameSync): void {
  const staging = stagingFile(path.dirname(file));
  try {
    fs.writeFileSync(staging, content, { flag: "wx" });
    try {
      move(staging, file);
    } catch (error) {
      // A sweep cannot tell it from one that was left behind.
      if (systemCodeOf(error) !== "ENOENT" || fs.existsSync(staging)) throw error;
      writeAtomically(file, content, move);
    }
  } finally {
    if (fs.existsSync(staging)) fs.rmSync(staging);
  }
}
