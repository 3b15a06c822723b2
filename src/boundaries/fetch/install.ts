import { type Port, portForCall, type SendLive } from "../../engine/port.js";
import type { Boundary } from "../boundary.js";
import { isOwnServer } from "../guard/run-network.js";
import { sendRequest } from "../guard/telemetry.js";
import { type FetchInput, readRequest } from "./read-request.js";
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
