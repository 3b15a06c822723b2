import zlib from "node:zlib";
import { messageOf, RewindError, systemCodeOf } from "../src/base/errors.js";

/** A few kilobytes of gzip can expand to gigabytes. */
export const MAX_DECODED_BYTES = 128 * 1024 * 1024;

type Codec = Record<"decode" | "encode", (bytes: Buffer) => Buffer>;

// Ending with a flush makes zlib give what it has of a truncated stream instead of failing.
const ZLIB = { finishFlush: zlib.constants.Z_SYNC_FLUSH, maxOutputLength: MAX_DECODED_BYTES };
const BROTLI = { finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH, maxOutputLength: MAX_DECODED_BYTES };

const gzip: Codec = { decode: (bytes) => zlib.gunzipSync(bytes, ZLIB), encode: zlib.gzipSync };
const deflate: Codec = {
  // Some servers leave out the zlib header that "deflate" calls for.
  decode: (bytes) => (hasZlibHeader(bytes) ? zlib.inflateSync(bytes, ZLIB) : zlib.inflateRawSync(bytes, ZLIB)),
  encode: zlib.deflateSync,
};
const brotli: Codec = {
  decode: (bytes) => zlib.brotliDecompressSync(bytes, BROTLI),
  // The default quality of 11 takes seconds per megabyte.
  encode: (bytes) => zlib.brotliCompressSync(bytes, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 4 } }),
};
const CODECS = new Map(Object.entries({ gzip, "x-gzip": gzip, deflate, br: brotli }));
// Node 20 has no zstd, and its clients do not ask for it.
type Zstd = Record<"zstdCompressSync" | "zstdDecompressSync", (bytes: Buffer, options?: object) => Buffer>;
const { zstdCompressSync, zstdDecompressSync } = zlib as Partial<Zstd>;
if (zstdCompressSync && zstdDecompressSync) {
  const decode = (bytes: Buffer) => zstdDecompressSync(bytes, { maxOutputLength: MAX_DECODED_BYTES });
  CODECS.set("zstd", { decode, encode: zstdCompressSync });
}

/**
 * Undoes a `Content-Encoding`. A truncated stream decodes in part. Throws BAD_INPUT for damaged bytes or an unknown
 * encoding, and LIMIT_EXCEEDED past `MAX_DECODED_BYTES`.
 */
export function decodeContent(bytes: Uint8Array, contentEncoding: string | undefined): Buffer {
  const codecs = codecsOf(contentEncoding);
  const encoded = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  try {
    return codecs.reduceRight((content, codec) => codec.decode(content), encoded);
  } catch (cause) {
    if (systemCodeOf(cause) === "ERR_BUFFER_TOO_LARGE") {
      throw new RewindError("LIMIT_EXCEEDED", `A compressed body expands past ${MAX_DECODED_BYTES} bytes.`, { cause });
    }
    throw new RewindError("BAD_INPUT", `A compressed body cannot be decoded: ${messageOf(cause)}.`, { cause });
  }
}

export function encodeContent(bytes: Buffer, contentEncoding: string | undefined): Buffer {
  return codecsOf(contentEncoding).reduce((content, codec) => codec.encode(content), bytes);
}

function codecsOf(contentEncoding = ""): Codec[] {
  const names = contentEncoding.split(",").map((name) => name.trim().toLowerCase());
  const used = names.filter((name) => name !== "" && name !== "identity");
  return used.map((name) => {
    const codec = CODECS.get(name);
    if (!codec) throw new RewindError("BAD_INPUT", `The content encoding ${JSON.stringify(name)} is not supported.`);
    return codec;
  });
}

function hasZlibHeader(bytes: Buffer): boolean {
  return bytes.length < 2 || ((bytes.readUInt8(0) & 0x0f) === 8 && bytes.readUInt16BE(0) % 31 === 0);
}
