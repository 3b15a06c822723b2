import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { option } from "../../base/advice.js";
import { ConfigurationError, messageOf, RewindError, systemCodeOf } from "../../base/errors.js";
import { sendUpstream } from "../../boundaries/fetch/send-upstream.js";
import { DriftError } from "../../engine/drift.js";
import { driftText, reportDrift } from "../../engine/drift-report.js";
import type { WireRequest } from "../../engine/http/wire.js";
import { isLoopback } from "../../engine/matching/endpoint.js";
import type { Run } from "../../engine/run.js";
import type { Vendor } from "../../providers/vendor.js";
import { httpOneOrTwo } from "./either-http.js";
import { headersOf, ProxyError, readContent, writeResponse } from "./messages.js";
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

/** Keeps web pages out. One can reach loopback under its own host name, or directly, and the browser then names its origin. */
function checkHostAndOrigin({ headers, url = "" }: IncomingMessage): void {
  const hostname = String(headers.host ?? headers[":authority"]).replace(/:\d+$/, "");
  if (!isLoopback(hostname) || headers.origin !== undefined || headers["sec-fetch-site"] !== undefined) {
    const message = "rewind-otel answers only programs that call it at a loopback address.";
    throw new ProxyError(403, "rewind_forbidden", message);
  }
  if (!url.startsWith("/")) {
    throw new ProxyError(400, "rewind_bad_request", "rewind-otel is a base URL for model calls, not an HTTP proxy.");
  }
}
