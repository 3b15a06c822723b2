import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { PassThrough, type Transform } from "node:stream";
import { createGunzip, createInflate } from "node:zlib";
import { messageOf } from "../src/base/errors.js";
import { ExportResponse, type Signal, Status } from "./decode/schema.js";
import type { Encoding, Intake, Listener, PartialSuccess } from "./intake.js";
import { MAX_REQUEST_BYTES, REQUEST_TIMEOUT_MS, RequestError } from "./intake.js";

const MEDIA_TYPES = { protobuf: "application/x-protobuf", json: "application/json" };
const REJECTED_KEYS = { traces: "rejectedSpans", logs: "rejectedLogRecords" };
const HEADERS_BY_STATUS: Record<number, http.OutgoingHttpHeaders> = {
  401: { "www-authenticate": "Bearer" },
  405: { allow: "POST" },
  503: { "retry-after": "1" },
};
/** Longer than the Collector keeps an idle connection, or its next export could meet a socket that is closing. */
const KEEP_ALIVE_MS = 120_000;
/** The bodies of all requests in progress. Past this, senders are asked to retry. */
const MAX_HELD_BYTES = 4 * MAX_REQUEST_BYTES;
const TOO_LARGE = `The body is larger than ${MAX_REQUEST_BYTES / 2 ** 20} MiB once decompressed. Send smaller batches.`;
const ZLIB_OPTIONS = { chunkSize: 256 * 1024 };

type Reply = { status: number; encoding: Encoding; body: string | Uint8Array };

export async function listenHttp(intake: Intake, host: string, port: number): Promise<Listener> {
  const bodies = new BodyReader();
  const timeouts = { requestTimeout: REQUEST_TIMEOUT_MS, keepAliveTimeout: KEEP_ALIVE_MS };
  const server = http.createServer({ ...timeouts, connectionsCheckingInterval: 1000 }, async (request, response) => {
    const { status, encoding, body } = await answer(request, intake, bodies);
    // What is left of a refused body is read and dropped: a sender that is cut off sees a reset, and retries.
    request.resume();
    if (!server.listening) response.setHeader("connection", "close");
    const headers = { "content-type": MEDIA_TYPES[encoding], "content-length": Buffer.byteLength(body) };
    response.writeHead(status, { ...headers, ...HEADERS_BY_STATUS[status] }).end(body);
  });
  await once(server.listen(port, host), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    drain: () => new Promise((resolve) => server.close(() => resolve())),
    abort: () => server.closeAllConnections(),
  };
}

async function answer(request: http.IncomingMessage, intake: Intake, bodies: BodyReader): Promise<Reply> {
  const [path = ""] = (request.url ?? "").split("?", 1);
  if (path === "/health") return { status: 200, encoding: "json", body: '{"status":"ok"}' };
  const mediaType = request.headers["content-type"]?.split(";", 1)[0]?.trim().toLowerCase();
  const encoding = mediaType === MEDIA_TYPES.protobuf ? "protobuf" : "json";
  try {
    intake.authenticate(request.headers.authorization);
    const signal = (["traces", "logs"] as const).find((name) => path === `/v1/${name}`);
    if (!signal) throw new RequestError(404, "Only /v1/traces, /v1/logs and /health are served.");
    if (request.method !== "POST") throw new RequestError(405, `${path} takes only POST.`);
    if (mediaType !== MEDIA_TYPES[encoding]) {
      throw new RequestError(415, `Content-Type must be ${MEDIA_TYPES.protobuf} or ${MEDIA_TYPES.json}.`);
    }
    const partial = await bodies.read(request, (body) => intake.accept(body, signal, encoding));
    return { status: 200, encoding, body: successBody(partial, signal, encoding) };
  } catch (error) {
    const { httpStatus, grpcCode: code, message } = intake.reject(error);
    const body = encoding === "json" ? JSON.stringify({ code, message }) : Status.encode({ code, message }).finish();
    return { status: httpStatus, encoding, body };
  }
}

function successBody(partial: PartialSuccess | undefined, signal: Signal, encoding: Encoding): Reply["body"] {
  if (encoding === "protobuf") return ExportResponse.encode({ partialSuccess: partial }).finish();
  if (!partial) return "{}";
  const { rejected, errorMessage } = partial;
  return JSON.stringify({ partialSuccess: { [REJECTED_KEYS[signal]]: String(rejected), errorMessage } });
}

/** Reads request bodies, within a limit for each and a limit for all that are held at once. */
class BodyReader {
  private heldBytes = 0;

  /** The body counts as held until `use` has settled. */
  async read<T>(request: http.IncomingMessage, use: (body: Buffer) => Promise<T>): Promise<T> {
    if (Number(request.headers["content-length"]) > MAX_REQUEST_BYTES) throw new RequestError(413, TOO_LARGE);
    let size = 0;
    try {
      const chunks: Buffer[] = [];
      for await (const chunk of decompressedChunks(request)) {
        chunks.push(chunk);
        size += chunk.length;
        this.heldBytes += chunk.length;
        if (size > MAX_REQUEST_BYTES) throw new RequestError(413, TOO_LARGE);
        if (this.heldBytes > MAX_HELD_BYTES) throw new RequestError(503, "The receiver is busy.");
      }
      return await use(Buffer.concat(chunks.splice(0)));
    } finally {
      this.heldBytes -= size;
    }
  }
}

/** Not a `pipeline`, which on a failure would destroy the socket on which the error must be sent. */
async function* decompressedChunks(request: http.IncomingMessage): AsyncGenerator<Buffer> {
  const body = request.pipe(decompressorFor(request.headers["content-encoding"]));
  request.on("error", (error) => body.destroy(error));
  try {
    yield* body;
  } catch (error) {
    if (request.errored) throw new RequestError(400, "The connection closed before the body ended.");
    throw new RequestError(400, `The body cannot be decompressed: ${messageOf(error)}.`);
  } finally {
    request.unpipe();
  }
}

function decompressorFor(contentEncoding = ""): Transform {
  const name = contentEncoding.toLowerCase();
  if (["", "identity", "none"].includes(name)) return new PassThrough();
  if (name === "gzip") return createGunzip(ZLIB_OPTIONS);
  if (name === "deflate") return createInflate(ZLIB_OPTIONS);
  throw new RequestError(415, "Content-Encoding must be gzip or deflate, or be left out.");
}
