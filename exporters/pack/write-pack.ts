import fs from "node:fs";
import zlib from "node:zlib";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { option } from "../../src/base/advice.js";
import { messageOf, RewindError, systemCodeOf } from "../../src/base/errors.js";
import { deltaOf } from "../format/delta-values.js";
import type { SegmentEnd, SegmentFile, SessionFiles } from "../format/lines.js";
import { peekHeader, readSegment } from "../format/segment-reader.js";
import { SegmentWriter } from "../format/segment-writer.js";
import type { StoredSpan } from "../span.js";
import { writeAtomically } from "../stores/directory.js";
import { checkSessionId } from "../stores/session-id.js";
import { isSegmentName, MAX_PACK_BYTES, MAX_PACK_ENTRIES, PACK_LIMITS } from "./pack-format.js";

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
    if (!isSegmentName(name)) {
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

type Change = (span: StoredSpan) => StoredSpan;

/**
 * A copy of an undamaged session with each span passed through `change`, and new chains. Only what was sealed is sealed
 * again. Never pass an altered session: the copy would verify as intact.
 */
export function rewriteSession(files: SessionFiles, change: Change): SessionFiles {
  const isRun = ({ bytes }: SegmentFile) => peekHeader(bytes)?.role === "run";
  const members = files.segments.filter((file) => !isRun(file)).map((file) => rewriteSegment(file, change, []));
  const ends = members.map((member) => readSegment(member).end);
  const runs = files.segments.filter(isRun).map((file) => rewriteSegment(file, change, ends));
  return { ...files, segments: [...runs, ...members] };
}

/** Drops the half line that a killed writer left. It is no part of the session, so no scan has seen it. */
export function withoutTornLines(files: SessionFiles): SessionFiles {
  const segments = files.segments.map((file) => {
    const whole = { ...file, bytes: file.bytes.subarray(0, file.bytes.lastIndexOf("\n") + 1) };
    if (whole.bytes.length === file.bytes.length) return file;
    return readSegment(whole).end.lines === readSegment(file).end.lines ? whole : file;
  });
  return { ...files, segments };
}

function rewriteSegment(file: SegmentFile, change: Change, ends: SegmentEnd[]): SegmentFile {
  const { header, spans, seal } = readSegment(file);
  if (!header) return file;
  const lines: Buffer[] = [];
  const writer = new SegmentWriter((line) => lines.push(Buffer.from(line)), {
    session: header.session,
    role: header.role,
    createdAt: new Date(Date.parse(header.createdAt) || 0),
    plain: !spans.some((span) => Object.keys(span.attributes).some((key) => deltaOf(span, key))),
  });
  for (const span of spans) writer.write(change(span));
  if (seal) writer.seal(seal.segments && ends);
  return { name: file.name, bytes: Buffer.concat(lines) };
}
