/**
 * A machine's copy of an index is encrypted with a secret that only the store keeps. An erasure replaces the secret, and
 * so reaches the disks of machines that never read the store again. SQLite reads the copy a page at a time, so a lookup
 * decrypts only the pages that it needs, and no plain text is ever on the disk.
 */
import { createCipheriv, hash, randomBytes } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { compileFunction } from "node:vm";
import type * as Sqlite from "node-sqlite3-wasm";
import { writeAtomically } from "../../../../exporters/stores/directory.js";
import { OWN_CODE_URL } from "../../../base/own-files.js";

const BLOCK_BYTES = 16;

let loaded: { key: Buffer; sqlite: typeof Sqlite } | undefined;

/** Counter mode must not use a key for two files, so each folder has a salt. The caller holds the folder's lock. */
export function keyOfCopy(folder: string, secret: string): Buffer {
  const salt = path.join(folder, "salt");
  if (!fs.existsSync(salt)) writeAtomically(salt, randomBytes(16).toString("hex"));
  return hash("sha256", `${fs.readFileSync(salt, "utf8")} ${secret}`, "buffer");
}

/** Encrypts or decrypts the bytes at some position of the database, or with `isLog` of its write-ahead log. */
export function crypt(key: Buffer, bytes: Uint8Array, position = 0, isLog = false): Buffer {
  const counter = Buffer.alloc(BLOCK_BYTES);
  counter[0] = Number(isLog);
  counter.writeUIntBE(Math.floor(position / BLOCK_BYTES), BLOCK_BYTES - 6, 6);
  const cipher = createCipheriv("aes-256-ctr", key, counter);
  if (position % BLOCK_BYTES > 0) cipher.update(Buffer.alloc(position % BLOCK_BYTES));
  return cipher.update(bytes);
}

/** The library has no hook for its files, so this runs its module again with another `node:fs`. */
export function encryptingSqlite(key: Buffer): typeof Sqlite {
  if (loaded?.key.equals(key)) return loaded.sqlite;
  const file = createRequire(OWN_CODE_URL).resolve("node-sqlite3-wasm");
  const require = (name: string) => (name === "node:fs" ? encryptingFs(key) : createRequire(file)(name));
  const module = { exports: {} as typeof Sqlite };
  const run = compileFunction(fs.readFileSync(file, "utf8"), ["require", "module", "__dirname"], { filename: file });
  run(require, module, path.dirname(file));
  loaded = { key, sqlite: module.exports };
  return module.exports;
}

function encryptingFs(key: Buffer) {
  const isLog = new Map<number, boolean>();
  return {
    ...fs,
    openSync(file: string, flags: number, mode: number): number {
      const descriptor = fs.openSync(file, flags, mode);
      isLog.set(descriptor, file.endsWith("-wal"));
      return descriptor;
    },
    readSync(descriptor: number, bytes: Uint8Array, start: number, length: number, position: number | bigint): number {
      const count = fs.readSync(descriptor, bytes, start, length, position);
      bytes.set(crypt(key, bytes.subarray(start, start + count), Number(position), isLog.get(descriptor)), start);
      return count;
    },
    writeSync(descriptor: number, bytes: Uint8Array, start: number, length: number, position: number): number {
      const encrypted = crypt(key, bytes.subarray(start, start + length), position, isLog.get(descriptor));
      return fs.writeSync(descriptor, encrypted, 0, length, position);
    },
  };
}
