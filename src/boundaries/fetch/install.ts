import { type Port, portForCall, type SendLive } from "../../engine/port.js";
import type { Boundary } from "../boundary.js";
import { isOwnServer } from "../guard/run-network.js";
import { watchDiscovery } from "../mcp/http.js";
import { sendRequest } from "../send-request.js";
import { fromFetchResponse, toFetchResponse } from "./responses.js";

type FetchInput = Parameters<typeof fetch>[0];

export const fetchBoundary: Boundary = {
  name: "fetch",
  level: "run",
  install: (host) => host.patch(globalThis, "fetch", capturing),
};

/** Wrapping twice is harmless: a live call is made outside the run, so the inner wrapper passes it through. */
export function capturing(realFetch: typeof globalThis.fetch): typeof globalThis.fetch {
  return function fetch(input, init = undefined) {
    const port = portForCall();
    const url = port && httpUrlOf(input);
    if (port && url && !isOwnServer(url, port)) return capture(realFetch, port, url, input, init);
    const response = realFetch(input, init);
    if (!port) watchDiscovery(input, init?.body, response);
    return response;
  };
}

/**
 * A request must be whole before it can be matched, so a stream or a form is read to its end first. The usual text body
 * needs no wait, and no `Request` built around a megabyte of prompt.
 */
async function capture(realFetch: typeof fetch, port: Port, url: URL, input: FetchInput, given?: RequestInit) {
  const text = given?.body ?? undefined;
  const isText = !(input instanceof Request) && (text === undefined || typeof text === "string");
  const copy = isText ? undefined : new Request(input, given);
  const bytes = copy?.body ? new Uint8Array(await copy.arrayBuffer()) : undefined;
  // The body in the agent's own arguments has now been consumed.
  const init = copy ? { ...given, headers: copy.headers, body: bytes && new Blob([bytes]) } : given;
  const wire = {
    method: (copy?.method ?? given?.method ?? "GET").toUpperCase(),
    url: url.href,
    headers: [...new Headers(init?.headers)],
    body: isText ? text?.toWellFormed() : bytes,
    // Not the copy's signal, which stops following the agent's once the copy is collected.
    signal: given?.signal ?? (input instanceof Request ? input.signal : undefined),
  };
  const sendLive: SendLive = async (edited) => {
    const { url: to, ...changes } = edited ?? {};
    return fromFetchResponse(await realFetch(to ?? input, edited ? { ...init, ...changes } : init));
  };
  return toFetchResponse(await sendRequest(wire, port, sendLive), url);
}

/** `data:` and `blob:` URLs never leave the process, and the real `fetch` knows best how to refuse a bad one. */
function httpUrlOf(input: FetchInput): URL | undefined {
  const address = typeof input === "object" && input !== null && "url" in input ? input.url : String(input);
  const url = URL.parse(address);
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}
