import type { SendLive } from "../../engine/http/wire.js";
import { installOnce, type Scope, scopeForCall } from "../../engine/scope.js";
import { networkOf } from "../guard/run-network.js";
import { sendRequest } from "../guard/send-request.js";
import { targetOfUrl } from "../guard/target.js";
import { type FetchInput, readRequest } from "./read-request.js";
import { fromFetchResponse, toFetchResponse } from "./responses.js";

/**
 * Replaces the global `fetch` for good: SDK clients keep the one they saw when they were made, so it cannot be swapped
 * for each run. Outside a run it passes through.
 */
export function installFetch(): void {
  installOnce("fetch", () => {
    globalThis.fetch = capturing(globalThis.fetch);
  });
}

/** Wrapping twice is harmless: a live call is made outside the run, so the inner wrapper passes it through. */
export function capturing(realFetch: typeof globalThis.fetch): typeof globalThis.fetch {
  return function fetch(input, init = undefined) {
    const scope = scopeForCall();
    const url = scope && httpUrlOf(input);
    if (!scope || !url || networkOf(scope.run).servers.has(targetOfUrl(url))) return realFetch(input, init);
    return capture(realFetch, scope, url, input, init);
  };
}

async function capture(realFetch: typeof fetch, scope: Scope, url: URL, input: FetchInput, init?: RequestInit) {
  const reading = readRequest(input, url, init);
  const request = reading instanceof Promise ? await reading : reading;
  const sendLive: SendLive = async (edited) => {
    const { url: to, ...changes } = edited ?? {};
    return fromFetchResponse(await realFetch(to ?? input, edited ? { ...request.init, ...changes } : request.init));
  };
  return toFetchResponse(await sendRequest(request.wire, scope, sendLive), url);
}

/** `data:` and `blob:` URLs never leave the process, and the real `fetch` knows best how to refuse a bad one. */
function httpUrlOf(input: FetchInput): URL | undefined {
  const address = typeof input === "object" && input !== null && "url" in input ? input.url : String(input);
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}
