/** Passes a command's requests on to where it would have sent them, unchanged. */
import fs from "node:fs";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import { type Duplex, pipeline } from "node:stream";
import tls from "node:tls";
import { headBytes } from "../../boundaries/header-forms.js";
import type { HeaderList } from "../../session/step.js";
import type { Target } from "./child-routes.js";
import { endToEnd, headersOf } from "./messages.js";
import { vendorOfRequest } from "./routes.js";

/** Native programs trust the system's certificates, and Node by default does not. */
const SYSTEM_CERTIFICATES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];

export interface Routed<Route> {
  route: Route;
  url: URL;
  request: IncomingMessage;
  response: ServerResponse;
}

/** A server that is given its connections. `intercept` may take a request for itself, and then returns true. */
export function forwardingServer<Route extends Target>(
  routes: () => Record<string, Route>,
  intercept?: (routed: Routed<Route>) => boolean,
): http.Server {
  // An idle connection stays open, or a client could reuse it just as we close it.
  const server = http.createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const found = findRoute(request, routes());
    if (!found) return void response.writeHead(404).end("rewind-otel does not know where this request is to go.");
    const routed = { ...found, request, response };
    if (!intercept?.(routed)) passOn(routed);
  });
  return server.on("upgrade", (request: IncomingMessage, socket: Duplex, early: Buffer) => {
    const found = findRoute(request, routes());
    socket.unshift(early);
    if (found && /^websocket$/i.test(request.headers.upgrade ?? "")) return tunnel(found, request, socket);
    // Some clients offer HTTP/2 to any plain URL. Without the offer, the request is read again as an ordinary one.
    const headers = headersOf(request).filter(([name]) => name !== "upgrade");
    socket.unshift(headBytes(`${request.method} ${request.url} HTTP/1.1`, headers));
    server.emit("connection", socket);
  });
}

function findRoute<Route extends Target>(request: IncomingMessage, routes: Record<string, Route>) {
  const { url = "", headers } = request;
  const [, token = "", rest = ""] = /^\/([\w-]+)(\/.*|\?.*|)$/s.exec(url) ?? [];
  const named = Object.hasOwn(routes, token) ? routes[token] : undefined;
  if (named) return { route: named, url: new URL(named.origin + rest) };
  // A client may keep only the host of its base URL. Its request is passed on if only one host can be meant.
  const { name } = vendorOfRequest(url.replace(/^\/v1/, ""), headersOf(request));
  const all = Object.values(routes);
  const likely = all.some(({ vendor }) => vendor === name) ? all.filter(({ vendor }) => vendor === name) : all;
  const route = likely.at(-1);
  const isClear = route && likely.every(({ origin }) => origin === route.origin);
  const isFromPage = headers.origin !== undefined || headers["sec-fetch-site"] !== undefined;
  return isClear && !isFromPage && url.startsWith("/") ? { route, url: new URL(route.origin + url) } : undefined;
}

const agents = new Map<string, https.Agent>();

/** Unlike `fetch`, this adds no header, follows no redirect, refuses no port and has no time limit. */
export function requestUpstream({ trusted }: Target, url: URL, options: http.RequestOptions): http.ClientRequest {
  if (url.protocol === "http:") return http.request(url, { ...options, agent: false });
  const key = trusted.join("\n");
  if (!agents.has(key)) {
    const files = [...SYSTEM_CERTIFICATES, ...trusted].filter((file) => fs.existsSync(file));
    const ca = [...tls.rootCertificates, ...files.map((file) => fs.readFileSync(file))];
    agents.set(
      key,
      new https.Agent({ keepAlive: true, timeout: 4000, secureContext: tls.createSecureContext({ ca }) }),
    );
  }
  return https.request(url, { ...options, agent: agents.get(key) });
}

function passOn({ route, url, request, response }: Routed<Target>): void {
  const length = request.headers["content-length"];
  const headers = { ...Object.fromEntries(endToEnd(headersOf(request))), ...(length && { "content-length": length }) };
  const upstream = requestUpstream(route, url, { method: request.method, headers });
  upstream.on("error", () => response.destroy());
  response.on("close", () => upstream.destroy());
  upstream.on("response", (answer) => {
    response.writeHead(answer.statusCode ?? 502, answer.rawHeaders).flushHeaders();
    pipeline(answer, response, () => {});
  });
  request.pipe(upstream);
}

function tunnel({ route, url }: { route: Target; url: URL }, request: IncomingMessage, socket: Duplex): void {
  const { host: _, ...headers } = request.headers;
  const upstream = requestUpstream(route, url, { method: request.method, headers });
  const writeHead = (answer: IncomingMessage, kept: HeaderList) =>
    socket.write(headBytes(`HTTP/1.1 ${answer.statusCode} ${answer.statusMessage}`, kept));
  upstream.on("error", () => socket.destroy());
  socket.on("error", () => upstream.destroy());
  upstream.on("response", (refusal) => {
    writeHead(refusal, [...endToEnd(headersOf(refusal)), ["connection", "close"]]);
    pipeline(refusal, socket, () => {});
  });
  upstream.on("upgrade", (answer, other, early) => {
    writeHead(answer, headersOf(answer));
    other.unshift(early);
    pipeline(socket, other, socket, () => {});
  });
  upstream.end();
}
