import { SEGMENT_SUFFIX } from "../format/lines.js";

/** A pack is one gzip tar that holds one folder, `<id>/`, of segments. */
export const PACK_SUFFIX = ".rewind";
/** The limit on the decompressed tar. A pack is read in memory, and may come from an untrusted sender. */
export const MAX_PACK_BYTES = 256 * 1024 * 1024;
export const MAX_PACK_ENTRIES = 10_000;
export const PACK_LIMITS = "256 MiB expanded and 10,000 entries";

export function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** A plain file name on every platform, which the store will read as a segment. */
export function isPortableSegmentName(name: string): boolean {
  return name.endsWith(SEGMENT_SUFFIX) && /^[\p{L}\p{N}_][\p{L}\p{N} ()._@+=-]{0,200}$/u.test(name);
}
