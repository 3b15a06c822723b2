import { createRequire } from "node:module";
import { placeholder } from "../../../exporters/redaction/placeholder.js";
import { assertConfig } from "../../base/assertions.js";
import { ConfigurationError } from "../../base/errors.js";
import { capturing } from "../../boundaries/fetch/install.js";
import { VENDORS, vendorNamed } from "../../providers/registry.js";
import { type ProviderClient, providerOfClient } from "../../providers/sdk-clients.js";
import type { Vendor } from "../../providers/vendor.js";
import { anthropic } from "../../providers/vendors/anthropic.js";
import { capturedClient } from "../../runners/function/captured-client.js";
import type { Session } from "../../session/session.js";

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
    assertConfig(key, "A live run needs a key.", `Set ${keyVariable}, or pass apiKey.`);
    assertConfig(url, "A live run needs a base URL.", `Set ${urlVariable}, or pass baseURL.`);
    const { default: Client } = await import(/* webpackIgnore: true */ sdk);
    return new Client({ apiKey: key, baseURL: url, fetch: capturing(globalThis.fetch) });
  };
}

/** For a client of either SDK that the user gave, with no preset named. */
export const clientSource = (client: object) => modelSource(providerOfClient(client) ?? "openai", { client });

/** Not `import.meta.resolve`: it is missing where a loader such as tsx has turned us into CommonJS. */
function checkInstalled(name: string): void {
  try {
    createRequire(import.meta.url).resolve(/* webpackIgnore: true */ name);
  } catch (cause) {
    throw new ConfigurationError(`The ${name} package is not installed.`, { next: `Run: npm install ${name}`, cause });
  }
}

/** The preset whose SDK speaks the API of the session's first model call. Third-party spans name only the vendor. */
export function presetOf({ steps }: Pick<Session, "steps">): ProviderName {
  const step = steps.find(({ kind }) => kind === "model");
  if (step?.api ? anthropic.apis.includes(step.api) : step?.vendor === "anthropic") return "anthropic";
  return step?.vendor === "openrouter" ? "openrouter" : "openai";
}

/** The key and base URL variables that `client` stands for: those of every vendor that its SDK can call. */
export function envOfClient(client: ProviderClient | undefined): NodeJS.ProcessEnv {
  const own = VENDORS.find(({ name }) => name === providerOfClient(client));
  const env: NodeJS.ProcessEnv = {};
  for (const { apis, keyVariables, urlVariables } of VENDORS) {
    if (!own?.apis.includes(apis[0])) continue;
    if (keyVariables[0]) env[keyVariables[0]] = client?.apiKey;
    env[urlVariables[0]] = client?.baseURL;
  }
  return env;
}

export type ProviderName = "openai" | "openai-compatible" | "openrouter" | "anthropic";

const PRESETS: Record<ProviderName, string> = {
  openai: "createOpenAIRewind",
  "openai-compatible": "createOpenAICompatibleRewind",
  openrouter: "createOpenRouterRewind",
  anthropic: "createAnthropicRewind",
};

/**
 * Throws a `ConfigurationError` unless `client` is one for `provider`. Both SDKs stream through the method that they
 * create with, so a client that passes has both of `needs`.
 */
export function assertProviderClient(
  client: unknown,
  provider: ProviderName,
  needs: readonly ("create" | "stream")[] = [],
): void {
  const names = Object.keys(PRESETS);
  assertConfig(names.includes(provider), `There is no provider "${provider}".`, `Use one of: ${names.join(", ")}.`);
  const unknown = needs.find((need) => need !== "create" && need !== "stream");
  assertConfig(!unknown, `There is no capability "${unknown}".`, 'Use "create" or "stream".');

  const found = providerOfClient(client);
  const [wanted, method, example] =
    provider === "anthropic"
      ? ["anthropic", "messages.create", "new Anthropic()"]
      : ["openai", "chat.completions.create", "new OpenAI()"];
  const otherPreset = found && `It is an ${found} client: use ${PRESETS[found]}, or pass ${example}.`;
  const problem = `${PRESETS[provider]} needs a client with ${method}(), and this one has none.`;
  assertConfig(found === wanted, problem, otherPreset ?? `Pass ${example}, or leave out client.`);
}
