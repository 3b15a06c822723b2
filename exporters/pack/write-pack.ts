import fs from "node:fs";
import zlib from "node:zlib";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { option } from "../../src/base/advice.js";
import { messageOf, RewindError, systemCodeOf } from "../../src/base/errors.js";
import type { SessionFiles } from "../format/lines.js";
import { writeAtomically } from "../stores/directory.js";
import { checkSessionId } from "../stores/session-id.js";
import { isPortableSegmentName, MAX_PACK_BYTES, MAX_PACK_ENTRIES, PACK_LIMITS } from "./pack-format.js";

const BLOCK_BYTES = 512;

/** The file appears whole or not at all. Gives its size in bytes. */
export function writePack(files: SessionFiles, file: string, { force }: { force: boolean }): number {
  const bytes = zlib.gzipSync(renderTar(files));
  try {
    writeAtomically(file, bytes, force ? fs.renameSync : moveUnlessTaken);
  } catch (cause) {
    throw cannotWrite(file, cause);
  }
  return bytes.length;
}

/** Entries carry no owner and no time, so a pack says nothing of its maker and equal sessions give equal packs. */
function renderTar({ id, segments }: SessionFiles): Buffer {
  checkSessionId(id);
  const entries = segments.flatMap(({ name, bytes }) => {
    if (!isPortableSegmentName(name)) {
      throw new RewindError("BAD_INPUT", `The segment ${JSON.stringify(name)} needs a plain name ending in .jsonl.`);
    }
    const entryPath = `${id}/${name}`;
    const header = new Header({ path: entryPath, type: "File", mode: 0o644, size: bytes.length, mtime: new Date(0) });
    const block = Buffer.alloc(BLOCK_BYTES);
    const longName = header.encode(block) ? [new Pax({ path: entryPath }).encode()] : [];
    const padding = Buffer.alloc((BLOCK_BYTES - (bytes.length % BLOCK_BYTES)) % BLOCK_BYTES);
    return [...longName, block, bytes, padding];
  });
  const tar = Buffer.concat([...entries, Buffer.alloc(2 * BLOCK_BYTES)]);
  if (tar.length > MAX_PACK_BYTES || segments.length > MAX_PACK_ENTRIES) {
    const next = "Share its folder instead.";
    throw new RewindError("LIMIT_EXCEEDED", `Session "${id}" is past the limit for a pack: ${PACK_LIMITS}.`, { next });
  }
  return tar;
}

/** A hard link fails if the file exists, where a rename would replace it. Disks without links get a plain check. */
function moveUnlessTaken(staging: fs.PathLike, file: fs.PathLike): void {
  try {
    fs.linkSync(staging, file);
  } catch (error) {
    if (systemCodeOf(error) === "EEXIST" || fs.existsSync(file)) throw error;
    fs.renameSync(staging, file);
  }
}

function cannotWrite(file: string, cause: unknown): RewindError {
  if (systemCodeOf(cause) === "EEXIST") {
    const next = `Choose another file name, or replace it with ${option("force", true)}.`;
    return new RewindError("BAD_INPUT", `${file} already exists.`, { next, cause });
  }
  // The rest of a system error's message names the staging file, which the user never asked for.
  const reason = messageOf(cause).split(",")[0];
  const next = "Give a file name in a folder that exists and that you can write to.";
  return new RewindError("BAD_INPUT", `Cannot write ${file}: ${reason}.`, { next, cause });
}
