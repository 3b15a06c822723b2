/** The two SDKs behind the presets: how to recognise a client, and what differs between them. */

import { VENDORS } from "../../providers/live-vendors.js";
import { textOf } from "../../providers/messages.js";
import { providerFor } from "../../providers/registry.js";
import type { Session } from "../../session/session.js";
import { type ProviderClient, type ProviderName, providerOfClient } from "./provider-client.js";

/** The preset whose SDK speaks the API of the session's first model call. Third-party spans name only the vendor. */
export function presetOf({ steps }: Pick<Session, "steps">): ProviderName {
  const step = steps.find(({ kind }) => kind === "model");
  const api = step?.payload?.http?.api;
  if (api ? api === "anthropic-messages" : step?.vendor === "anthropic") return "anthropic";
  return step?.vendor === "openrouter" ? "openrouter" : "openai";
}

/** The key and base URL variables that `client` stands for: those of every vendor that its SDK can call. */
export function envOfClient(client: ProviderClient | undefined): NodeJS.ProcessEnv {
  if (!client) return {};
  const { apiKey, baseURL } = client as { apiKey?: string; baseURL?: string };
  const vendors = Object.values(VENDORS).filter(
    ({ api }) => (api === VENDORS.anthropic.api) === (providerOfClient(client) === "anthropic"),
  );
  return Object.assign(
    {},
    ...vendors.map((vendor) => ({ [vendor.keyVariable]: apiKey, [vendor.urlVariable]: baseURL })),
  );
}

/** A request that asks `client` one question, and the function that reads the text of its answer. */
export function oneQuestion(
  client: ProviderClient,
  { model, system, user }: { model: string; system: string; user: string },
): { request: object; answerOf(result: unknown): string } {
  const isAnthropic = providerOfClient(client) === "anthropic";
  const question = { role: "user", content: user };
  const api = providerFor(isAnthropic ? "anthropic-messages" : "openai-chat");
  return {
    request: isAnthropic
      ? { model, system, max_tokens: 1024, messages: [question] }
      : { model, messages: [{ role: "system", content: system }, question] },
    answerOf: (result) => api?.parseResponse(JSON.stringify(result)).messages.slice(0, 1).map(textOf).join("") ?? "",
  };
}
