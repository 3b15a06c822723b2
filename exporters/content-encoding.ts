import zlib from "node:zlib";
import { Decompress } from "fzstd";
import { messageOf, RewindError, systemCodeOf } from "../src/base/errors.js";
import { type Body, bodyBytes, bodyOf } from "./body.js";

/** A few kilobytes of gzip can expand to gigabytes. */
export const MAX_DECODED_BYTES = 128 * 1024 * 1024;
const ZSTD_BLOCK_BYTES = 128 * 1024;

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
// Node 20 has no zstd.
const zstd: Codec = { decode: (bytes) => decodeZstd(bytes, MAX_DECODED_BYTES, false), encode: zstdFrame };
const CODECS = new Map(Object.entries({ gzip, "x-gzip": gzip, deflate, br: brotli, zstd }));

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

/** The same body if it is not compressed, whatever its header says. Nothing if it expands past the limit. */
export function decodedBody(body: Body, contentEncoding: string | undefined): Body | undefined {
  if (!contentEncoding) return body;
  const bytes = bodyBytes(body);
  try {
    const decoded = decodeContent(bytes, contentEncoding);
    return decoded.length === 0 || decoded.equals(bytes) ? body : bodyOf(decoded);
  } catch (error) {
    return error instanceof RewindError && error.code === "LIMIT_EXCEEDED" ? undefined : body;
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

/** Fails as zlib does past `maxBytes`, and with `whole` also when the stream is cut short. */
export function decodeZstd(bytes: Buffer, maxBytes: number, whole: boolean): Buffer {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const stream = new Decompress((chunk) => {
    size += chunk.length;
    if (size > maxBytes) throw Object.assign(new RangeError(), { code: "ERR_BUFFER_TOO_LARGE" });
    chunks.push(chunk);
  });
  stream.push(bytes, whole);
  return Buffer.concat(chunks);
}

/** A frame of blocks that are not compressed (RFC 8878), with a window of one block. */
function zstdFrame(bytes: Buffer): Buffer {
  const parts: Buffer[] = [Buffer.from("28b52ffd0038", "hex")];
  for (let at = 0; at === 0 || at < bytes.length; at += ZSTD_BLOCK_BYTES) {
    const block = bytes.subarray(at, at + ZSTD_BLOCK_BYTES);
    const header = Buffer.alloc(3);
    header.writeUIntLE(block.length * 8 + Number(at + block.length >= bytes.length), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}
