import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { PassThrough, type Transform } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip, createInflate } from "node:zlib";
import { messageOf, systemCodeOf } from "../src/base/errors.js";
import { ExportResponse, type Signal, Status } from "./decode/schema.js";
import type { Encoding, Intake, Listener, PartialSuccess } from "./intake.js";
import { MAX_REQUEST_BYTES, REQUEST_TIMEOUT_MS, RequestError } from "./intake.js";
import { RefusedSpans } from "./refused-spans.js";

const MEDIA_TYPES = { protobuf: "application/x-protobuf", json: "application/json", text: "text/plain; version=0.0.4" };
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
const SCAN_WAIT_MS = 2000;
const ZLIB_OPTIONS = { chunkSize: 256 * 1024 };

type Reply = { status: number; encoding: keyof typeof MEDIA_TYPES; body: string | Uint8Array };

export async function listenHttp(intake: Intake, host: string, port: number): Promise<Listener> {
  const bodies = new BodyReader(intake);
  const timeouts = { requestTimeout: REQUEST_TIMEOUT_MS, keepAliveTimeout: KEEP_ALIVE_MS };
  const server = http.createServer({ ...timeouts, connectionsCheckingInterval: 1000 }, async (request, response) => {
    const { status, encoding, body } = await answer(request, intake, bodies);
    // What is left of a refused body is read and dropped: a sender that is cut off sees a reset, and retries.
    request.resume();
    if (!server.listening) response.setHeader("connection", "close");
    const headers = { "content-type": MEDIA_TYPES[encoding], "content-length": Buffer.byteLength(body) };
    response.writeHead(status, { ...headers, ...HEADERS_BY_STATUS[status] }).end(body);
  });
  // Node would answer 408 to a request that stalls, and senders drop a batch for any status but 429, 502, 503 and 504.
  server.on("clientError", (error, socket) => {
    const status = systemCodeOf(error) === "ERR_HTTP_REQUEST_TIMEOUT" ? 503 : 400;
    if (socket.writable) socket.write(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\nconnection: close\r\n\r\n`);
    socket.destroy();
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
    if (path === "/metrics") return { status: 200, encoding: "text", body: intake.metrics.render() };
    const signal = (["traces", "logs"] as const).find((name) => path === `/v1/${name}`);
    if (!signal) throw new RequestError(404, "Only /v1/traces, /v1/logs, /metrics and /health are served.");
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

  constructor(private readonly intake: Intake) {}

  /** The body counts as held until `use` has settled. */
  async read<T>(request: http.IncomingMessage, use: (body: Buffer) => Promise<T>): Promise<T> {
    const incoming = decompressedChunks(request);
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      const isDeclaredLarger = Number(request.headers["content-length"]) > MAX_REQUEST_BYTES;
      while (!isDeclaredLarger && size <= MAX_REQUEST_BYTES) {
        const { done, value: chunk } = await incoming.next();
        if (done) return await use(Buffer.concat(chunks.splice(0)));
        chunks.push(chunk);
        size += chunk.length;
        this.heldBytes += chunk.length;
        if (this.heldBytes <= MAX_HELD_BYTES) continue;
        await incoming.return(undefined);
        throw new RequestError(503, "The receiver is busy.");
      }
      // A sender may stop once it has its answer, so that waits a little for the ids of the spans.
      await Promise.race([this.noteSpans(request, chunks, incoming), sleep(SCAN_WAIT_MS, undefined, { ref: false })]);
      throw new RequestError(413, TOO_LARGE);
    } finally {
      this.heldBytes -= size;
    }
  }

  /** Looks through a body that is too large, and keeps none of it. */
  private async noteSpans(
    request: http.IncomingMessage,
    chunks: Buffer[],
    rest: AsyncGenerator<Buffer>,
  ): Promise<void> {
    const refused = new RefusedSpans();
    for (const chunk of chunks.splice(0)) refused.scan(chunk);
    let size = 0;
    try {
      for await (const chunk of rest) {
        refused.scan(chunk);
        size += chunk.length;
        if (size > MAX_HELD_BYTES) break;
      }
    } catch {
      // The spans that came before the break are known all the same.
    }
    request.resume();
    refused.scan(Buffer.alloc(0), true);
    if (request.url?.startsWith("/v1/traces")) await this.intake.noteRefused(refused);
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
