import type { Provider } from "../../providers/provider.js";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?|0\.0\.0\.0)$/i;

export function isLoopback(hostname: string): boolean {
  return LOOPBACK.test(hostname);
}

/**
 * What must be equal in two requests, besides the body. Base URLs differ between a laptop and CI, so a model call is
 * known by its API's own path. Test servers move, so a loopback port never counts.
 */
export function endpointOf(method: string, address: string, provider?: Provider): string {
  if (!URL.canParse(address)) return `${method} ${address}`;
  const url = new URL(address);
  const origin = isLoopback(url.hostname) ? `${url.protocol}//localhost` : url.origin;
  return `${method} ${provider?.apiPath(method, url) ?? `${origin}${url.pathname}${url.search}`}`;
}
