import type { WireApi } from "../../providers/wire-api.js";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?|0\.0\.0\.0)$/i;

export function isLoopback(hostname: string): boolean {
  return LOOPBACK.test(hostname);
}

/**
 * What must be equal in two requests, besides the body. Base URLs differ between a laptop and CI, so a model call is
 * known by its API's own path. Test servers move, so a loopback port never counts.
 */
export function endpointOf(method: string, address: string, api?: WireApi): string {
  if (!URL.canParse(address)) return `${method} ${address}`;
  const url = new URL(address);
  const origin = isLoopback(url.hostname) ? `${url.protocol}//localhost` : url.origin;
  return `${method} ${api?.match(method, url)?.path ?? `${origin}${url.pathname}${url.search}`}`;
}
