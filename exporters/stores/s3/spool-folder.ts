import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { messageOf, RewindError } from "../../../src/base/errors.js";

/**
 * Makes the folder `name` in a new, private directory store, and gives its path. Whatever a crash leaves there can be
 * read like any store, and uploaded later.
 */
export function createSpool(name: string): string {
  const root = path.resolve(process.env.REWIND_SPOOL || os.tmpdir());
  try {
    fs.mkdirSync(root, { recursive: true });
    const folder = path.join(fs.mkdtempSync(path.join(root, "rewind-spool-")), name);
    fs.mkdirSync(folder);
    return folder;
  } catch (cause) {
    const message = `Cannot keep a recording in ${root}: ${messageOf(cause)}`;
    throw new RewindError("STORE_UNAVAILABLE", message, { next: "Choose another folder with REWIND_SPOOL.", cause });
  }
}

/** Takes what `createSpool` gave. */
export function removeSpool(folder: string): void {
  fs.rmSync(path.dirname(folder), { recursive: true, force: true });
}
