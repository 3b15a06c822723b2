import { createRequire } from "node:module";
import { placeholder } from "../../../exporters/redaction/placeholder.js";
import { ConfigurationError } from "../../base/errors.js";
import { capturing } from "../../boundaries/fetch/install.js";
import { vendorNamed } from "../../providers/registry.js";
import { type ProviderClient, providerOfClient } from "../../providers/sdk-clients.js";
import type { Vendor } from "../../providers/vendor.js";
import { capturedClient } from "../../runners/function/captured-client.js";
import { assertProviderClient, type ProviderName } from "./provider-client.js";

export interface ClientOptions {
  /** Your own SDK client. Default: one made from `apiKey` and `baseURL`. */
  client?: object;
  /** Default: the provider's usual variable. Replay needs none. */
  apiKey?: string;
  baseURL?: string;
}

/** Gives the client behind `ctx.model`. `live` is false when it will make no real call, and so needs no key. */
export type ModelSource = (live: boolean) => Promise<ProviderClient | undefined>;

/** Replay never connects, but an SDK will not start without a base URL. */
const NOWHERE = "http://replay.invalid/v1";

export function modelSource(provider: ProviderName, { client, apiKey, baseURL }: ClientOptions): ModelSource {
  if (client !== undefined) {
    assertProviderClient(client, provider);
    const captured = capturedClient(client);
    return async () => captured;
  }

  const sdk = provider === "anthropic" ? "@anthropic-ai/sdk" : "openai";
  checkInstalled(sdk);
  const { keyVariables, urlVariables, defaultUrl } = vendorNamed(provider) as Vendor;
  const [keyVariable = "", urlVariable] = [keyVariables[0], urlVariables[0]];
  return async (live) => {
    const key = apiKey || process.env[keyVariable] || (live ? undefined : placeholder(keyVariable));
    const url = baseURL || process.env[urlVariable] || defaultUrl?.(process.env) || (live ? undefined : NOWHERE);
    if (!key) throw new ConfigurationError("A live run needs a key.", { next: `Set ${keyVariable}, or pass apiKey.` });
    if (!url)
      throw new ConfigurationError("A live run needs a base URL.", { next: `Set ${urlVariable}, or pass baseURL.` });
    const { default: Client } = await import(/* webpackIgnore: true */ sdk);
    return new Client({ apiKey: key, baseURL: url, fetch: capturing(globalThis.fetch) });
  };
}

/** For a client of either SDK that the user gave, with no preset named. */
export function clientSource(client: object): ModelSource {
  return modelSource(providerOfClient(client) ?? "openai", { client });
}

/** Not `import.meta.resolve`: it is missing where a loader such as tsx has turned us into CommonJS. */
function checkInstalled(name: string): void {
  try {
    createRequire(import.meta.url).resolve(/* webpackIgnore: true */ name);
  } catch (cause) {
    throw new ConfigurationError(`The ${name} package is not installed.`, { next: `Run: npm install ${name}`, cause });
  }
}
