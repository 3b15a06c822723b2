import type { Provider } from "./provider.js";

export type WireApi = Provider;

/** A user's own `Provider`, as the rest of the code sees an API. */
export function wireApiOf(provider: Provider): WireApi {
  return provider;
}
