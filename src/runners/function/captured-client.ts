import { capturing } from "../../boundaries/fetch/install.js";
import type { ProviderClient } from "../../providers/sdk-clients.js";

/** A client keeps the `fetch` that it was made with, which may be from before we were loaded, or the user's own. */
export function capturedClient(client: ProviderClient): ProviderClient {
  return client.withOptions && client.fetch ? client.withOptions({ fetch: capturing(client.fetch) }) : client;
}
