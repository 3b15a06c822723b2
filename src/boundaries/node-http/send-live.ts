import { on } from "node:events";
import type { Agent, ClientRequest, IncomingMessage, RequestOptions } from "node:http";
import { allowsBody, READ_AHEAD, type WireRequest, type WireResponse } from "../../engine/port.js";
import type { HeaderList } from "../../session/step.js";
import { responseHead } from "../header-forms.js";

// Importing it as an ES module would read its lazy `WebSocket` export, and so load all of undici at start-up.
export const http = process.getBuiltinModule("node:http");
/** Node's own class, in place of which a mocking library may have put one that finds a socket by itself. */
const ClientRequestClass = http.ClientRequest.prototype.constructor as typeof ClientRequest;

/** The one method that Node asks of an agent: find this request a socket. */
export type AddRequest = (request: ClientRequest, options: RequestOptions, ...legacy: unknown[]) => void;

/** A request at the moment that it asks its agent for a socket. */
export interface PendingRequest {
  request: ClientRequest;
  options: RequestOptions;
  agent: { addRequest: AddRequest; options?: RequestOptions };
  /** The agent's real `addRequest`. */
  connect: AddRequest;
}

/** Sends a copy of the request through the client's own agent, with its pool, its TLS options and its proxy. */
export function sendLive(pending: PendingRequest, path: string, wire: WireRequest, timeoutMs: number) {
  return new Promise<WireResponse>((resolve, reject) => {
    const live = startRequest(pending, path, wire.headers, timeoutMs);
    const abort = () => live.destroy();
    wire.signal?.addEventListener("abort", abort);
    live.on("error", reject);
    live.on("close", () => reject(new Error("The connection closed with no response.")));
    live.on("response", (response) => {
      live.on("error", (error) => response.destroy(error));
      // From here on the socket may be serving another request.
      response.on("end", () => wire.signal?.removeEventListener("abort", abort));
      resolve(wireResponseOf(response, wire.method));
    });
    live.end(wire.body);
  });
}

function startRequest(pending: PendingRequest, path: string, headers: HeaderList, timeoutMs: number): ClientRequest {
  const { request, options, agent, connect } = pending;
  // Stands in until the headers are set, since a proxy agent reads and rewrites them when it is handed the request.
  const standIn = { keepAlive: request.shouldKeepAlive, protocol: request.protocol, addRequest() {} };
  // Not `http.request`, where the app's instrumentation would count the call twice.
  const live = new ClientRequestClass({
    method: request.method,
    protocol: request.protocol,
    host: request.host,
    port: options.port,
    path,
    setHost: false,
    maxHeaderSize: options.maxHeaderSize,
    insecureHTTPParser: options.insecureHTTPParser,
    timeout: timeoutMs || undefined,
    agent: standIn as unknown as Agent,
  });
  for (const [name, value] of headers) live.appendHeader(name, value);
  Object.assign(live, { agent });
  connect(live, options);
  return live;
}

function wireResponseOf(response: IncomingMessage, method: string): WireResponse {
  const head = responseHead(response);
  if (!allowsBody(method, head.status)) {
    response.resume();
    return { head };
  }
  // By events, because a stream's own iterator joins the chunks that wait, and drops them when an error follows.
  const events = on(response, "data", { close: ["end"], highWaterMark: READ_AHEAD });
  return { head, body: { read: async () => (await events.next()).value?.[0], cancel: () => void response.destroy() } };
}
