import type { WireRequest, WireResponse } from "../../engine/port.js";
import { fromFetchResponse } from "./responses.js";

type Dispatcher = NonNullable<RequestInit["dispatcher"]>;

const dispatchers = globalThis as unknown as Record<symbol, Dispatcher>;

/** `fetch` gives up after five silent minutes, and a reasoning model may take longer. How long is the client's choice. */
const noTimeouts: Pick<Dispatcher, "dispatch"> = {
  dispatch(options, handler) {
    const [newer, older] = [2, 1].map((version) => dispatchers[Symbol.for(`undici.globalDispatcher.${version}`)]);
    return ((newer ?? older) as Dispatcher).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
};

/** Through `fetch`, so that the step is the same as one recorded in process: decoded, with redirects followed. */
export async function sendUpstream({ method, url, headers, body, signal }: WireRequest): Promise<WireResponse> {
  const response = await globalThis.fetch(url, {
    method,
    // The client may accept a coding that `fetch` cannot undo.
    headers: headers.filter(([name]) => name.toLowerCase() !== "accept-encoding"),
    body: body && new Blob([body]),
    signal,
    dispatcher: noTimeouts as Dispatcher,
  });
  return fromFetchResponse(response);
}
