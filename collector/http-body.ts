import type { IncomingMessage } from "node:http";
import type { Transform } from "node:stream";
import { createGunzip, createInflate } from "node:zlib";
import { MAX_HELD_BYTES, MAX_REQUEST_BYTES } from "./limits.js";
import { Refusal } from "./refusal.js";

const ZLIB_OPTIONS = { chunkSize: 256 * 1024 };

/** Reads request bodies, within a limit for each and a limit for all that are held at once. */
export class BodyReader {
  private heldBytes = 0;

  /** The body counts as held until `use` has settled. */
  async read<T>(request: IncomingMessage, use: (body: Buffer) => Promise<T>): Promise<T> {
    if (Number(request.headers["content-length"]) > MAX_REQUEST_BYTES) throw tooLarge();
    let size = 0;
    const hold = (bytes: number): Refusal | undefined => {
      size += bytes;
      this.heldBytes += bytes;
      if (size > MAX_REQUEST_BYTES) return tooLarge();
      return this.heldBytes > MAX_HELD_BYTES ? new Refusal("unavailable", "The receiver is busy.") : undefined;
    };
    try {
      return await use(await gather(request, hold));
    } finally {
      this.heldBytes -= size;
    }
  }
}

/** Not a `pipeline`: that would destroy the socket on which the refusal must be sent. */
function gather(request: IncomingMessage, hold: (bytes: number) => Refusal | undefined): Promise<Buffer> {
  const decompressor = decompressorFor(request.headers["content-encoding"]);
  const source = decompressor ? request.pipe(decompressor) : request;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const fail = (refusal: Refusal) => {
      source.off("data", keep);
      chunks.length = 0;
      request.unpipe();
      decompressor?.destroy();
      reject(refusal);
    };
    const keep = (chunk: Buffer) => {
      chunks.push(chunk);
      const refusal = hold(chunk.length);
      if (refusal) fail(refusal);
    };
    source.on("data", keep).on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    request.on("error", () => fail(new Refusal("malformed", "The connection closed before the body ended.")));
    decompressor?.on("error", ({ message }) => {
      fail(new Refusal("malformed", `The body cannot be decompressed: ${message}.`));
    });
  });
}

function decompressorFor(contentEncoding = ""): Transform | undefined {
  const name = contentEncoding.toLowerCase();
  if (["", "identity", "none"].includes(name)) return undefined;
  if (name === "gzip") return createGunzip(ZLIB_OPTIONS);
  if (name === "deflate") return createInflate(ZLIB_OPTIONS);
  throw new Refusal("unsupported", "Content-Encoding must be gzip or deflate, or be left out.");
}

function tooLarge(): Refusal {
  const limit = `${MAX_REQUEST_BYTES / 2 ** 20} MiB`;
  return new Refusal("tooLarge", `The body is larger than ${limit} once decompressed. Send smaller batches.`);
}
