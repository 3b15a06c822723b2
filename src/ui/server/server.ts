import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Store } from "../../../exporters/stores/store.js";
import { withFlags } from "../../base/advice.js";
import { messageOf, RewindError, systemCodeOf } from "../../base/errors.js";
import { parseJson } from "../../base/json.js";
import { NO_RULES, Redactor } from "../../operations/for-views.js";
import { runOperation } from "../../operations/operation.js";
import { pageHtml } from "../../operations/report/page-html.js";
import { SessionCache } from "../../operations/session-cache.js";
import { type ApiOptions, findOperation } from "./api.js";

const MAX_MEGABYTES = 16;
const HOST = "127.0.0.1";
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

export interface UiOptions extends ApiOptions {
  port: number;
  store: Store;
  /** Where keys and base URLs come from. */
  env: NodeJS.ProcessEnv;
}

export async function startUi(options: UiOptions) {
  const token = randomBytes(24).toString("base64url");
  // Warnings are dropped: the page shows a session's state from the fields of the results.
  const context = { store: options.store, env: options.env, cache: new SessionCache(options.store), onEvent() {} };
  const html = await pageHtml();
  const pending = new Set<Promise<void>>();

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    checkHostAndOrigin(request);
    const [path = ""] = (request.url ?? "").split("?");
    // The page holds no data, and must load without a token to be able to say that it lacks one.
    if (request.method === "GET" && path === "/") return send(response, 200, "text/html", html);
    requireToken(request, token);
    const operation = request.method === "POST" && (await findOperation(path.replace(/^\/api\//, ""), options));
    if (!operation) throw new HttpError(404, "There is no such address.");
    const result = await runOperation(operation, await readJson(request), context);
    send(response, 200, "application/json", JSON.stringify(result));
  }

  const server = http.createServer((request, response) => {
    const answering = answer(request, response)
      .catch((error) => sendError(response, error, options))
      .finally(() => pending.delete(answering));
    pending.add(answering);
  });
  await once(server.listen(options.port, HOST), "listening").catch((cause) => {
    const why = systemCodeOf(cause) === "EADDRINUSE" ? "it is in use" : messageOf(cause);
    const next = "Choose another with --port, or any free one with --port 0.";
    throw new RewindError("BAD_INPUT", `Cannot listen on port ${options.port}: ${why}.`, { next, cause });
  });
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}/?token=${token}`,
    /** Waits for requests in progress, since a fork has been paid for. */
    async close() {
      server.close();
      await Promise.all(pending);
      server.closeAllConnections();
    },
  };
}

async function readJson(request: IncomingMessage): Promise<unknown> {
  if (!(Number(request.headers["content-length"]) <= MAX_MEGABYTES * 1e6)) {
    throw new HttpError(413, `A request must state its length, which is at most ${MAX_MEGABYTES} MB.`);
  }
  return parseJson(Buffer.concat(await request.toArray()).toString());
}

function send(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(body);
}

/** Sessions were redacted when they were stored. An error was not, and may quote a header. */
function sendError(response: ServerResponse, error: unknown, { env, pasteable }: UiOptions): void {
  const redactor = new Redactor(NO_RULES, env);
  const isOurs = error instanceof RewindError || error instanceof HttpError;
  const status = error instanceof HttpError ? error.status : isOurs ? 400 : 500;
  const next = isOurs && error.next ? redactor.text(pasteable(error.next)) : undefined;
  const message = redactor.text(withFlags(messageOf(error)));
  send(response, status, "application/json", JSON.stringify({ message, next }));
}

/** Any port, so that a forwarded one works. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly next?: string,
  ) {
    super(message);
  }
}

/** Another site's page can send requests here, or have its own name resolve to this machine. */
function checkHostAndOrigin({ headers: { host = "", origin }, method }: IncomingMessage): void {
  if (!LOOPBACK_HOST.test(host)) throw new HttpError(403, "This server answers only to localhost and 127.0.0.1.");
  // Browsers leave the origin out of a page's own GET, and of no POST.
  const isOwn = origin === undefined ? method === "GET" : origin === `http://${host}`;
  if (!isOwn) throw new HttpError(403, "This server answers only its own page.");
}

/** The token is not a cookie, since a cookie would also go to every other port of this machine. */
function requireToken({ headers }: IncomingMessage, token: string): void {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  if (timingSafeEqual(digest(headers.authorization ?? ""), digest(`Bearer ${token}`))) return;
  const next = "Open the whole address that rewind-otel ui printed. It is new at each start.";
  throw new HttpError(401, "This page does not have the server's token.", next);
}
