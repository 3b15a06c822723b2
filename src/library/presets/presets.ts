import { assertConfig } from "../../base/assertions.js";
import { providerOfClient } from "../../providers/sdk-clients.js";
import type { Tools } from "../harness/define.js";
import { Rewind, type RewindOptions } from "../rewind.js";
import { type ClientOptions, modelSource } from "./model-source.js";
import type { AnthropicModel, AnyModel, OpenAIModel, VendorFields } from "./model-types.js";

export type PresetOptions<T extends Tools> = RewindOptions<T> & ClientOptions;
type NoTools = Record<never, never>;

/** Needs no SDK: any `fetch` inside a run is captured. `ctx.model` works only if you pass a `client`. */
export function createRewind<T extends Tools = NoTools>(
  options: RewindOptions<T> & Pick<ClientOptions, "client"> = {},
): Rewind<T, AnyModel> {
  if (options.client === undefined) return new Rewind(options, async () => undefined);
  const provider = providerOfClient(options.client);
  const next = "Leave out client, and call yours inside the harness.";
  assertConfig(provider, "The client is neither OpenAI's nor Anthropic's.", next);
  return new Rewind(options, modelSource(provider, options));
}

export function createOpenAIRewind<T extends Tools = NoTools>(options: PresetOptions<T> = {}): Rewind<T, OpenAIModel> {
  return new Rewind(options, modelSource("openai", options));
}

/** For any server that speaks Chat Completions. Defaults: `$COMPATIBLE_BASE_URL` and `$COMPATIBLE_API_KEY`. */
export function createOpenAICompatibleRewind<T extends Tools = NoTools>(
  options: PresetOptions<T> = {},
): Rewind<T, OpenAIModel> {
  return new Rewind(options, modelSource("openai-compatible", options));
}

export function createOpenRouterRewind<T extends Tools = NoTools>(
  options: PresetOptions<T> = {},
): Rewind<T, OpenAIModel<VendorFields["openrouter"]>> {
  return new Rewind(options, modelSource("openrouter", options));
}

export function createAnthropicRewind<T extends Tools = NoTools>(
  options: PresetOptions<T> = {},
): Rewind<T, AnthropicModel> {
  return new Rewind(options, modelSource("anthropic", options));
}
