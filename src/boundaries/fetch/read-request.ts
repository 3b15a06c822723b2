import type { WireRequest } from "../../engine/port.js";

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
