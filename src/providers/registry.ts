import { anthropicMessages } from "./anthropic-messages/provider.js";
import { deploymentOf } from "./api-path.js";
import { openaiChat } from "./openai-chat/provider.js";
import { openaiEmbeddings } from "./openai-embeddings/provider.js";
import { openaiResponses } from "./openai-responses/provider.js";
import { peekModel } from "./peek-body.js";
import type { Provider } from "./provider.js";
import { vendorOfHost } from "./vendor-hosts.js";

export const APIS: readonly Provider[] = [openaiChat, openaiResponses, anthropicMessages, openaiEmbeddings];

export interface IdentifiedCall {
  provider: Provider;
  /** The provider's `apiPath`. It holds the query, so redact it as you would the URL. */
  path: string;
  model: string | undefined;
  /** The GenAI conventions' `gen_ai.provider.name`. */
  vendor: string;
}

export function providerFor(api: string, providers = APIS): Provider | undefined {
  return providers.find((provider) => provider.api === api);
}

/** The first of `providers` that a request belongs to. The body is looked at only when the URL fits. */
export function identifyCall(
  method: string,
  url: URL,
  body: string,
  providers: readonly Provider[],
): IdentifiedCall | undefined {
  const upperMethod = method.toUpperCase();
  for (const provider of providers) {
    const path = provider.apiPath(upperMethod, url);
    if (path === undefined) continue;
    const model = peekModel(body) ?? deploymentOf(path);
    if (provider.claims && !provider.claims({ method: upperMethod, body, model })) continue;
    return { provider, path, model, vendor: vendorOfHost(url.hostname) ?? provider.vendor ?? provider.api };
  }
  return undefined;
}
