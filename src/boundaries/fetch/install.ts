import { type Port, portForCall, type SendLive, type WireRequest } from "../../engine/port.js";
import type { Boundary } from "../boundary.js";
import { isOwnServer } from "../guard/run-network.js";
import { sendRequest } from "../guard/telemetry.js";
import { fromFetchResponse, toFetchResponse } from "./responses.js";

export const fetchBoundary: Boundary = {
  name: "fetch",
  level: "always",
  install: (host) => host.patch(globalThis, "fetch", capturing),
};

/** Wrapping twice is harmless: a live call is made outside the run, so the inner wrapper passes it through. */
export function capturing(realFetch: typeof globalThis.fetch): typeof globalThis.fetch {
  return function fetch(input, init = undefined) {
    const port = portForCall();
    const url = port && httpUrlOf(input);
    if (!port || !url || isOwnServer(url, port)) return realFetch(input, init);
    return capture(realFetch, port, url, input, init);
  };
}

async function capture(realFetch: typeof fetch, port: Port, url: URL, input: FetchInput, init?: RequestInit) {
  const reading = readRequest(input, url, init);
  const request = reading instanceof Promise ? await reading : reading;
  const sendLive: SendLive = async (edited) => {
    const { url: to, ...changes } = edited ?? {};
    return fromFetchResponse(await realFetch(to ?? input, edited ? { ...request.init, ...changes } : request.init));
  };
  return toFetchResponse(await sendRequest(request.wire, port, sendLive), url);
}

/** `data:` and `blob:` URLs never leave the process, and the real `fetch` knows best how to refuse a bad one. */
function httpUrlOf(input: FetchInput): URL | undefined {
  const address = typeof input === "object" && input !== null && "url" in input ? input.url : String(input);
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}

export type FetchInput = Parameters<typeof fetch>[0];

export interface ReadRequest {
  wire: WireRequest;
  /** What to pass to the real `fetch`, now that a stream or form in the arguments has been consumed. */
  init: RequestInit | undefined;
}

/**
 * Stays synchronous for the usual text body, which also avoids building a `Request` around a megabyte of prompt. Any
 * other body is read to its end first, since a request must be whole before it can be matched.
 */
export function readRequest(input: FetchInput, url: URL, init?: RequestInit): ReadRequest | Promise<ReadRequest> {
  const body = init?.body ?? undefined;
  if (input instanceof Request || (body !== undefined && typeof body !== "string")) return readWhole(input, init);
  const wire = {
    method: (init?.method ?? "GET").toUpperCase(),
    url: url.href,
    headers: [...new Headers(init?.headers)],
    body: body?.toWellFormed(),
    signal: init?.signal ?? undefined,
  };
  return { wire, init };
}

async function readWhole(input: FetchInput, init?: RequestInit): Promise<ReadRequest> {
  const request = new Request(input, init);
  const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
  // The copy's own signal stops following the agent's once the copy is collected.
  const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
  const wire = { method: request.method.toUpperCase(), url: request.url, headers: [...request.headers], body, signal };
  return { wire, init: { ...init, headers: request.headers, body: body && new Blob([body]) } };
}
