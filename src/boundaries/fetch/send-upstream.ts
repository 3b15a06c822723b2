/** Sends a request that cannot go through a client of the agent's. */
import type { WireRequest, WireResponse } from "../../engine/port.js";
import { fromFetchResponse } from "./responses.js";

type Dispatcher = NonNullable<RequestInit["dispatcher"]>;

const dispatchers = globalThis as unknown as Record<symbol, Dispatcher>;

/** `fetch` gives up after five silent minutes, and a reasoning model may take longer. How long is the client's choice. */
const noTimeouts: Pick<Dispatcher, "dispatch"> = {
  dispatch(options, handler) {
    const [newer, older] = [2, 1].map((version) => dispatchers[Symbol.for(`undici.globalDispatcher.${version}`)]);
    // An agent may have loaded a newer undici than Node's, whose dispatcher refuses the older kind of handler.
    const dispatcher = ("onRequestStart" in handler ? newer : undefined) ?? older;
    return (dispatcher as Dispatcher).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
};

/** Through `fetch`, so that the step is the same as one recorded in process: decoded, with redirects followed. */
export async function sendUpstream({ method, url, headers, body, signal }: WireRequest): Promise<WireResponse> {
  // The client may accept a coding that `fetch` cannot undo.
  const sent = headers.filter(([name]) => name.toLowerCase() !== "accept-encoding");
  const init = { method, headers: sent, body: body && new Blob([body]), signal, dispatcher: noTimeouts as Dispatcher };
  return fromFetchResponse(await globalThis.fetch(url, init));
}
