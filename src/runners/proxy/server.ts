import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { decodeContent, MAX_DECODED_BYTES } from "../../../exporters/content-encoding.js";
import { option } from "../../base/advice.js";
import { ConfigurationError, messageOf, RewindError, systemCodeOf } from "../../base/errors.js";
import { sendUpstream } from "../../boundaries/fetch/responses.js";
import { DriftError } from "../../engine/drift.js";
import { driftText, reportDrift } from "../../engine/drift-report.js";
import type { WireRequest, WireResponse } from "../../engine/http/wire.js";
import { isLoopback } from "../../engine/matching/endpoint.js";
import type { Run } from "../../engine/run.js";
import type { Vendor } from "../../providers/vendor.js";
import type { HeaderList } from "../../session/step.js";
import { httpOneOrTwo } from "./either-http.js";
import { routeOf, type Upstreams, upstreamUrl } from "./routes.js";

const HOST = "127.0.0.1";

export interface ProxyOptions {
  /** The run that answers. Asked once for each call. */
  run(): Run;
  /** That call is over, however it went. */
  onAnswered?(run: Run): void;
  upstreams: Upstreams;
  /** Has the credentials for a request whose signature covers the proxy's address, and so must be made again. */
  env: NodeJS.ProcessEnv;
  /** Default: any free one. */
  port?: number;
  /** Told why a call failed or was refused: the client may see only a broken connection. */
  onWarning(message: string): void;
}

export interface ProxyServer {
  origin: string;
  /** Calls that are still open end as aborted. */
  close(): Promise<void>;
}

/** A loopback server that stands in for the vendors' base URLs, for agents in any language. */
export async function startProxy(options: ProxyOptions): Promise<ProxyServer> {
  const pending = new Set<Promise<void>>();
  const server = httpOneOrTwo((request, response) => {
    const answering = answer(request, response, options).finally(() => pending.delete(answering));
    pending.add(answering);
  });
  await once(server.listen(options.port ?? 0, HOST), "listening").catch((cause) => {
    const why = systemCodeOf(cause) === "EADDRINUSE" ? "it is in use" : messageOf(cause);
    const next = `Choose another with ${option("port")}, or any free one with ${option("port", 0)}.`;
    throw new RewindError("BAD_INPUT", `Cannot listen on port ${options.port ?? 0}: ${why}.`, { next, cause });
  });
  return {
    origin: `http://${HOST}:${(server.address() as AddressInfo).port}`,
    async close() {
      server.closeAll();
      await Promise.all(pending);
    },
  };
}

async function answer(request: IncomingMessage, response: ServerResponse, options: ProxyOptions): Promise<void> {
  const route = routeOf(request.url ?? "", headersOf(request));
  const disconnect = new AbortController();
  const { signal } = disconnect;
  response.once("close", () => disconnect.abort());
  try {
    checkHostAndOrigin(request);
    const content = await readContent(request, options.onWarning);
    const usual = upstreamUrl(options.upstreams, route);
    const url = route.vendor.proxy?.relocate?.(usual, content.headers) ?? usual;
    await relay({ method: request.method ?? "GET", url, ...content, signal }, route.vendor, response, options);
  } catch (error) {
    if (error instanceof ProxyError) options.onWarning(`A request was refused. ${error.message}`);
    const answered = error instanceof DriftError ? driftError(error) : error;
    // When the provider's connection broke, so does ours: the SDK then retries, and fails, as it would have.
    if (!(answered instanceof ProxyError) || response.headersSent) return void response.destroy();
    response.writeHead(answered.status, { "content-type": "application/json", "x-should-retry": "false" });
    response.end(JSON.stringify(route.vendor.proxy?.errorBody(answered.message, answered.code)));
  }
}

async function relay(
  wire: WireRequest,
  vendor: Vendor,
  response: ServerResponse,
  options: ProxyOptions,
): Promise<void> {
  const run = options.run();
  let live = false;
  const sendLive = async (edited = wire) => {
    live = true;
    if (!vendor.isSigned?.(edited.headers)) return sendUpstream(edited);
    return sendUpstream(await vendor.authorize(edited, options.env));
  };
  try {
    await writeResponse(response, await run.exchange(wire, { run }, sendLive));
  } catch (error) {
    if (error instanceof ConfigurationError) throw new ProxyError(400, "rewind_credentials", error.message);
    if (live && !wire.signal?.aborted) {
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      options.onWarning(`${wire.method} ${run.redactor.url(wire.url)} failed: ${run.redactor.text(messageOf(cause))}.`);
    }
    throw error;
  } finally {
    options.onAnswered?.(run);
  }
}

function driftError({ drift }: DriftError): ProxyError {
  return new ProxyError(400, "rewind_drift", `rewind-otel: ${driftText(reportDrift(drift))}`);
}

/** Passes each chunk on as it comes. The body is always chunked, so that a client can tell a cut one from a whole one. */
export async function writeResponse(response: ServerResponse, { head, body }: WireResponse): Promise<void> {
  const reason = response.req.httpVersionMajor < 2 && /^[ -~]+$/.test(head.statusText) ? head.statusText : undefined;
  if (reason) response.statusMessage = reason;
  response.writeHead(head.status, endToEnd(head.headers).flat());
  if (body) {
    response.flushHeaders();
    for (let chunk = await body.read(); chunk; chunk = await body.read()) await write(response, chunk);
  }
  response.end();
}

/** Waits until the chunk has left, so that a failure which follows it cannot overtake it. */
function write(response: ServerResponse, chunk: Uint8Array): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      response.off("close", done);
      resolve();
    };
    response.once("close", done).write(chunk, done);
  });
}

/** These describe one connection, and each side of the proxy has its own. */
const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect|host|content-length)$/i;

export function endToEnd(headers: HeaderList): HeaderList {
  return headers.filter(([name]) => !HOP_BY_HOP.test(name));
}

/** An error that the proxy answers with itself. */
class ProxyError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function headersOf({ headersDistinct, headers }: IncomingMessage): HeaderList {
  const fields = Object.entries(headersDistinct ?? headers).filter(([name]) => !name.startsWith(":"));
  return fields.map(([name, values = []]) => [name, [values].flat().join(", ")]);
}

/** Keeps web pages out. One can reach loopback under its own host name, or directly, and the browser then names its origin. */
export function checkHostAndOrigin({ headers, url = "" }: IncomingMessage): void {
  const hostname = String(headers.host ?? headers[":authority"]).replace(/:\d+$/, "");
  if (!isLoopback(hostname) || headers.origin !== undefined || headers["sec-fetch-site"] !== undefined) {
    const message = "rewind-otel answers only programs that call it at a loopback address.";
    throw new ProxyError(403, "rewind_forbidden", message);
  }
  if (!url.startsWith("/")) {
    throw new ProxyError(400, "rewind_bad_request", "rewind-otel is a base URL for model calls, not an HTTP proxy.");
  }
}

/** A compressed body is expanded, so that it can be redacted, matched and read. */
export async function readContent(
  request: IncomingMessage,
  warn: (message: string) => void,
): Promise<Pick<WireRequest, "headers" | "body">> {
  const headers = endToEnd(headersOf(request));
  const bytes = await readBytes(request);
  if (bytes.length === 0) return { headers };
  try {
    const body = decodeContent(bytes, request.headers["content-encoding"]);
    return { headers: headers.filter(([name]) => name !== "content-encoding"), body };
  } catch (error) {
    warn(`A request's body is passed on as it came. ${messageOf(error)}`);
    return { headers, body: bytes };
  }
}

async function readBytes(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  // Read to the end even past the limit: a client that is still sending would not see the refusal.
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_DECODED_BYTES) chunks.push(chunk);
  }
  if (size <= MAX_DECODED_BYTES) return Buffer.concat(chunks);
  throw new ProxyError(413, "rewind_too_large", `rewind-otel takes requests of up to ${MAX_DECODED_BYTES} bytes.`);
}
