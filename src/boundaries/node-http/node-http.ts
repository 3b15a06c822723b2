import type { ClientRequest, RequestOptions } from "node:http";
import type { HeaderList } from "../../session/step.js";

// Importing it as an ES module would read its lazy `WebSocket` export, and so load all of undici at start-up.
export const http = process.getBuiltinModule("node:http");

/** The one method that Node asks of an agent: find this request a socket. */
export type AddRequest = (request: ClientRequest, options: RequestOptions, ...legacy: unknown[]) => void;

/** A request at the moment that it asks its agent for a socket. */
export interface PendingRequest {
  request: ClientRequest;
  options: RequestOptions;
  agent: object;
  /** The agent's real `addRequest`. */
  connect: AddRequest;
}

/** The headers that have been set so far. Those given as a raw list are only in the rendered head. */
export function headersSoFar(request: ClientRequest): HeaderList {
  const rendered: unknown = Reflect.get(request, "_header");
  if (typeof rendered === "string") return headersIn(rendered);
  return Object.entries(request.getHeaders()).map(([name, value]) => [name, String(value)]);
}

/** The headers of a request head that Node rendered, and so has already checked. */
export function headersIn(head: string): HeaderList {
  const lines = head.split("\r\n").slice(1).filter(Boolean);
  return lines.map((line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 2)]);
}
