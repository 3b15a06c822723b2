/** Which SDK a session needs, and what an SDK's client says of where its calls go. */
import { VENDORS } from "../../providers/registry.js";
import { type ProviderClient, providerOfClient } from "../../providers/sdk-clients.js";
import { anthropic } from "../../providers/vendors/anthropic.js";
import type { Session } from "../../session/session.js";
import type { ProviderName } from "./provider-client.js";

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
