import { mergeRules } from "../../exporters/redaction/rules.js";
import { ConfigurationError } from "../base/errors.js";
import type { SearchHost } from "../explore/search/fork-rollout.js";
import { textOf } from "../providers/messages.js";
import { providerFor } from "../providers/registry.js";
import { recordRun } from "../runners/function/record-run.js";
import { bindHarness } from "./harness/bind.js";
import type { Context } from "./harness/define.js";
import { modelSource } from "./presets/model-source.js";
import { providerOfClient } from "./presets/provider-client.js";
import type { ReplayHost } from "./replay.js";

/** Anthropic requires a limit. */
const MAX_TOKENS = 1024;

/** Records each of a judge's calls as a session under the rollout that it grades. */
export function judgeCalls({ store, settings, models }: Omit<ReplayHost, "tools">): SearchHost["ask"] {
  return async ({ model, system, user, client: own }, { id, judged }) => {
    const client = await (own ? modelSource(providerOfClient(own) ?? "openai", { client: own }) : models)(true);
    if (!client) throw new ConfigurationError("The judge has no model to ask.", { next: "Pass it an SDK client." });
    const isAnthropic = providerOfClient(client) === "anthropic";
    const question = { role: "user", content: user };
    const request = isAnthropic
      ? { model, system, max_tokens: MAX_TOKENS, messages: [question] }
      : { model, messages: [{ role: "system", content: system }, question] };
    const harness = (ctx: Context) => ctx.model.create(request, { site: "judge" });
    const { result } = await recordRun(
      { store, id },
      bindHarness(harness, { client, tools: undefined, recording: true }),
      { ...settings, rules: mergeRules(judged.facts.rules, settings.rules) },
      { parent: { id: judged.id, step: judged.steps.length - 1 } },
    );
    const response = providerFor(isAnthropic ? "anthropic-messages" : "openai-chat")?.parseResponse(
      JSON.stringify(result),
    );
    return response?.messages.slice(0, 1).map(textOf).join("") ?? "";
  };
}
