/** Reads a session that is named by a path: a folder, one segment or a pack. */
import fs from "node:fs";
import path from "node:path";
import { RUN_SEGMENT, SEGMENT_SUFFIX, type SessionFiles } from "../../exporters/format/lines.js";
import { HEADER_BYTES, peekHeader } from "../../exporters/format/segment-reader.js";
import { isGzip, MAX_PACK_BYTES, PACK_SUFFIX } from "../../exporters/pack/pack-format.js";
import { readSessionFolder } from "../../exporters/stores/session-folder.js";
import { messageOf, RewindError } from "../base/errors.js";

export function looksLikePath(selector: string): boolean {
  return /[\\/]|^\./.test(selector) || selector.endsWith(SEGMENT_SUFFIX) || selector.endsWith(PACK_SUFFIX);
}

/** Nothing when the path does not exist, or when it is a bare name, which may be an id's prefix, and holds no session. */
export async function readSessionPath(selector: string): Promise<SessionFiles | undefined> {
  const location = path.resolve(selector);
  if (!fs.existsSync(location)) return undefined;
  let files: SessionFiles | undefined;
  try {
    files = fs.statSync(location).isDirectory() ? readFolder(location) : await readFile(location);
  } catch (cause) {
    if (cause instanceof RewindError) throw cause;
    throw new RewindError("BAD_INPUT", `Cannot read ${selector}: ${messageOf(cause)}`, { cause });
  }
  if (files || !looksLikePath(selector)) return files;
  const isFolder = fs.statSync(location).isDirectory();
  const why = isFolder ? `it holds no ${SEGMENT_SUFFIX} segments` : "it is neither a segment nor a pack";
  const next = { operation: "list", input: isFolder ? { store: selector } : {} };
  throw new RewindError("SESSION_NOT_FOUND", `${selector} is not a session: ${why}.`, { next });
}

/** Reads a file that the user named, or standard input for descriptor 0. `expected` says what it should hold. */
export async function readUserFile(file: string | 0, expected: string, maxBytes: number): Promise<Buffer> {
  const limit = `${file || "-"} is past the limit of ${maxBytes / 2 ** 20} MiB for ${expected}.`;
  const tooLarge = new RewindError("LIMIT_EXCEEDED", limit, { next: "Split it into smaller files." });
  try {
    if (file !== 0 && fs.statSync(file).size > maxBytes) throw tooLarge;
    // A pipe has no size, so reading stops one byte past the limit.
    const range = { end: maxBytes, highWaterMark: 1024 * 1024 };
    const stream = file === 0 ? fs.createReadStream("", { ...range, fd: 0 }) : fs.createReadStream(file, range);
    const chunks: Buffer[] = await stream.toArray();
    if (stream.bytesRead > maxBytes) throw tooLarge;
    return Buffer.concat(chunks);
  } catch (cause) {
    if (cause === tooLarge) throw cause;
    const next = `Give the path of ${expected}.`;
    throw new RewindError("BAD_INPUT", `Cannot read ${file || "-"}: ${messageOf(cause)}`, { next, cause });
  }
}

function readFolder(folder: string): SessionFiles | undefined {
  const files = readSessionFolder(folder);
  return files.segments.some(({ name, bytes }) => name === RUN_SEGMENT || peekHeader(bytes)) ? files : undefined;
}

async function readFile(file: string): Promise<SessionFiles | undefined> {
  const start = Buffer.concat(await fs.createReadStream(file, { end: HEADER_BYTES }).toArray());
  if (file.endsWith(PACK_SUFFIX) || isGzip(start)) {
    const { readPack } = await import("../../exporters/pack/read-pack.js");
    return readPack(await readUserFile(file, "a pack", MAX_PACK_BYTES), file);
  }
  const name = path.basename(file);
  const header = peekHeader(start);
  if (!header && (!name.endsWith(SEGMENT_SUFFIX) || start.length === 0)) return undefined;
  if (isInSessionFolder(file, header)) return readSessionFolder(path.dirname(file));
  const id = typeof header?.session === "string" ? header.session : path.basename(name, SEGMENT_SUFFIX);
  return { id, location: file, segments: [{ name, bytes: fs.readFileSync(file) }], lone: true };
}

/** A session's folder may have been renamed, so the run segment in it counts as well as its name. */
function isInSessionFolder(file: string, header: ReturnType<typeof peekHeader>): boolean {
  if (path.basename(file) === RUN_SEGMENT) return true;
  if (!header || header.role === "run" || !file.endsWith(SEGMENT_SUFFIX)) return false;
  const folder = path.dirname(file);
  const run = path.join(folder, RUN_SEGMENT);
  const owner = fs.existsSync(run) ? peekHeader(fs.readFileSync(run))?.session : undefined;
  return header.session === (owner ?? path.basename(folder));
}
