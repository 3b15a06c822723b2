import { ConfigurationError } from "../../base/errors.js";
import { providerOfClient } from "../../providers/sdk-clients.js";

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
  if (!Object.hasOwn(PRESETS, provider)) {
    throw new ConfigurationError(`There is no provider "${provider}".`, {
      next: `Use one of: ${Object.keys(PRESETS).join(", ")}.`,
    });
  }
  const unknown = needs.find((need) => need !== "create" && need !== "stream");
  if (unknown)
    throw new ConfigurationError(`There is no capability "${unknown}".`, { next: 'Use "create" or "stream".' });

  const found = providerOfClient(client);
  const [wanted, method, example] =
    provider === "anthropic"
      ? ["anthropic", "messages.create", "new Anthropic()"]
      : ["openai", "chat.completions.create", "new OpenAI()"];
  if (found === wanted) return;
  throw new ConfigurationError(`${PRESETS[provider]} needs a client with ${method}(), and this one has none.`, {
    next: found
      ? `It is an ${found} client: use ${PRESETS[found]}, or pass ${example}.`
      : `Pass ${example}, or leave out client.`,
  });
}
