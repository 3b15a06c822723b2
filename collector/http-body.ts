import type { IncomingMessage } from "node:http";
import { PassThrough, type Transform } from "node:stream";
import { createGunzip, createInflate } from "node:zlib";
import { messageOf } from "../src/base/errors.js";
import { MAX_HELD_BYTES, MAX_REQUEST_BYTES } from "./limits.js";
import { RequestError } from "./request-error.js";

const ZLIB_OPTIONS = { chunkSize: 256 * 1024 };

/** Reads request bodies, within a limit for each and a limit for all that are held at once. */
export class BodyReader {
  private heldBytes = 0;

  /** The body counts as held until `use` has settled. */
  async read<T>(request: IncomingMessage, use: (body: Buffer) => Promise<T>): Promise<T> {
    if (Number(request.headers["content-length"]) > MAX_REQUEST_BYTES) throw tooLarge();
    let size = 0;
    try {
      const chunks: Buffer[] = [];
      for await (const chunk of decompressedChunks(request)) {
        chunks.push(chunk);
        size += chunk.length;
        this.heldBytes += chunk.length;
        if (size > MAX_REQUEST_BYTES) throw tooLarge();
        if (this.heldBytes > MAX_HELD_BYTES) throw new RequestError("unavailable", "The receiver is busy.");
      }
      return await use(Buffer.concat(chunks.splice(0)));
    } finally {
      this.heldBytes -= size;
    }
  }
}

/** Not a `pipeline`, which on a failure would destroy the socket on which the error must be sent. */
async function* decompressedChunks(request: IncomingMessage): AsyncGenerator<Buffer> {
  const body = request.pipe(decompressorFor(request.headers["content-encoding"]));
  request.on("error", (error) => body.destroy(error));
  try {
    yield* body;
  } catch (error) {
    if (request.errored) throw new RequestError("malformed", "The connection closed before the body ended.");
    throw new RequestError("malformed", `The body cannot be decompressed: ${messageOf(error)}.`);
  } finally {
    request.unpipe();
  }
}

function decompressorFor(contentEncoding = ""): Transform {
  const name = contentEncoding.toLowerCase();
  if (["", "identity", "none"].includes(name)) return new PassThrough();
  if (name === "gzip") return createGunzip(ZLIB_OPTIONS);
  if (name === "deflate") return createInflate(ZLIB_OPTIONS);
  throw new RequestError("unsupported", "Content-Encoding must be gzip or deflate, or be left out.");
}

function tooLarge(): RequestError {
  const limit = `${MAX_REQUEST_BYTES / 2 ** 20} MiB`;
  return new RequestError("tooLarge", `The body is larger than ${limit} once decompressed. Send smaller batches.`);
}
