import zlib from "node:zlib";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { messageOf, RewindError, systemCodeOf } from "../../src/base/errors.js";
import type { SegmentFile, SessionFiles } from "../format/lines.js";
import { isSessionId } from "../stores/session-id.js";
import { isGzip, isPortableSegmentName, MAX_PACK_BYTES, MAX_PACK_ENTRIES, PACK_LIMITS } from "./pack-format.js";

const ALLOWED_TYPES = ["Directory", "File", "OldFile", "ContiguousFile"];
const ZSTD_MAGIC = 0x28b52ffd;

type Entry = { path: string; type: string; chunks: Buffer[] };

/** Reads in memory, so that no name in the archive reaches the file system unchecked. It does not verify the chains. */
export function readPack(bytes: Buffer, location: string): SessionFiles {
  try {
    return { ...sessionIn(readEntries(expand(bytes))), location };
  } catch (cause) {
    if (cause instanceof RangeError) {
      const next = "If you trust its sender, ask for the session's folder instead.";
      throw new RewindError("LIMIT_EXCEEDED", `${location} is past the limit for a pack: ${PACK_LIMITS}.`, { next });
    }
    const next = "Ask its sender to pack the session again.";
    throw new RewindError("BAD_PACK", `${location} is not a usable pack: ${messageOf(cause)}.`, { next, cause });
  }
}

function expand(bytes: Buffer): Buffer {
  if (!isGzip(bytes)) throw new Error(bytes.length === 0 ? "it is empty" : "it is not a gzip archive");
  try {
    return zlib.gunzipSync(bytes, { maxOutputLength: MAX_PACK_BYTES, chunkSize: 1024 * 1024 });
  } catch (cause) {
    if (cause instanceof RangeError) throw cause;
    throw new Error(systemCodeOf(cause) === "Z_BUF_ERROR" ? "it is truncated" : "it is damaged", { cause });
  }
}

function readEntries(tar: Buffer): Entry[] {
  // The parser would expand a second layer of compression by itself, past our limit.
  if (tar.length < 512 || isGzip(tar) || tar.readUInt32BE(0) === ZSTD_MAGIC) throw new Error("it holds no tar archive");
  const entries: Entry[] = [];
  let ended = false;
  const take = (entry: ReadEntry) => {
    if (entries.length >= MAX_PACK_ENTRIES || entry.size > MAX_PACK_BYTES) throw new RangeError("too large");
    const chunks: Buffer[] = [];
    entries.push({ path: entry.path, type: entry.type, chunks });
    entry.on("data", (chunk) => chunks.push(chunk));
  };
  const parser = new Parser({ strict: true, onReadEntry: take });
  parser.on("ignoredEntry", take);
  parser.on("eof", () => {
    ended = true;
  });
  parser.on("error", (cause) => {
    const cut = /truncated/i.test(messageOf(cause));
    throw new Error(cut ? "it is truncated" : `it holds no valid tar archive (${messageOf(cause)})`, { cause });
  });
  parser.end(tar);
  if (!ended) throw new Error("it is truncated");
  return entries;
}

function sessionIn(entries: Entry[]): Pick<SessionFiles, "id" | "segments"> {
  const ids = new Set<string>();
  const segments = new Map<string, SegmentFile>();
  for (const { path, type, chunks } of entries) {
    const shown = JSON.stringify(path);
    const parts = path.split("/").filter((part) => part !== "" && part !== ".");
    if (/^\/|^[a-z]:|\\/i.test(path) || parts.includes("..")) throw new Error(`${shown} points outside the pack`);
    if (!ALLOWED_TYPES.includes(type)) throw new Error(`${shown} is a link, or otherwise not a plain file`);
    // The tar of macOS adds `._name` beside each file.
    if (type === "Directory" || /^\._|^\.DS_Store$/.test(parts.at(-1) ?? "")) continue;
    const [id = "", name = ""] = parts;
    if (parts.length !== 2 || !isPortableSegmentName(name))
      throw new Error(`${shown} is not a segment in a session's folder`);
    if (!isSessionId(id)) throw new Error(`${JSON.stringify(id)} cannot be a session id`);
    if (ids.add(id).size > 1) throw new Error("it holds more than one session");
    // These would be one file on the default disks of macOS and Windows.
    const key = name.normalize().toLowerCase();
    if (segments.has(key)) throw new Error(`it holds ${shown} twice`);
    segments.set(key, { name, bytes: Buffer.concat(chunks) });
  }
  const [id] = ids;
  const isEmpty = [...segments.values()].every(({ bytes }) => !bytes.includes("\n"));
  if (id === undefined || isEmpty) throw new Error("it holds no session");
  return { id, segments: [...segments.values()].sort((a, b) => (a.name < b.name ? -1 : 1)) };
}
