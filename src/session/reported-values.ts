import { asLabel, asNumber, asObject, asObjects, definedFields, type JsonObject } from "../base/json.js";
import { readAnswers, readMessages, readTools, withSystem } from "../conventions/content/messages.js";
import { readItems, readKeptResponse, requestSettings } from "../conventions/content/wire-bodies.js";
import { neutralFinishReason } from "../conventions/spellings.js";
import type { Message } from "../providers/messages.js";
import type { ModelRequest, ModelResponse, Usage } from "../providers/provider.js";

/** Nothing when no prompt can be made out. */
export function reportedRequest(input: unknown): ModelRequest | undefined {
  const body = typeof input === "string" || Array.isArray(input) ? { prompt: input } : asObject(input);
  const messages = withSystem(promptOf(body), body.system ?? body.instructions);
  if (messages.length === 0) return undefined;
  return { stream: false, ...requestSettings(body), messages, tools: readTools(body.tools) ?? [] };
}

/** Takes a provider's response, a message, a text, or an object that holds one. */
export function reportedResponse(output: unknown): ModelResponse {
  const body = typeof output === "string" ? { text: output } : asObject(output);
  const own = readKeptResponse(body);
  return definedFields({
    id: asLabel(body.id),
    model: asLabel(body.model),
    messages: own?.messages ?? answersOf(body),
    usage: own?.usage.inputTokens === undefined ? usageOf(asObject(body.usage ?? body.usage_metadata)) : own.usage,
  });
}

function promptOf(body: JsonObject): Message[] {
  const prompt = body.messages ?? body.prompt ?? body.input;
  if (typeof prompt === "string") return readMessages([{ role: "user", content: prompt }]);
  if (prompt === body.input) return readItems(prompt);
  return readMessages(asObjects(prompt).filter(({ role }) => role !== undefined));
}

function answersOf(body: JsonObject): Message[] {
  const message = { ...body, ...asObject(body.message) };
  const content = message.content ?? body.text ?? body.output_text ?? body.completion;
  const reason = asLabel(body.finish_reason ?? body.finishReason ?? body.stop_reason ?? body.stopReason);
  const [answer] = readAnswers([{ content, parts: message.parts, tool_calls: message.tool_calls ?? body.toolCalls }]);
  if (!answer?.parts.length) return [];
  return [definedFields({ ...answer, finish_reason: reason && neutralFinishReason(reason, answer.parts) })];
}

function usageOf(usage: JsonObject): Usage {
  const input = asNumber(usage.inputTokens ?? usage.input_tokens ?? usage.promptTokens ?? usage.prompt_tokens);
  const output = usage.outputTokens ?? usage.output_tokens ?? usage.completionTokens ?? usage.completion_tokens;
  const details = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details);
  // Anthropic alone counts cached tokens apart from the input.
  const [read, written] = [usage.cache_read_input_tokens, usage.cache_creation_input_tokens].map(asNumber);
  return definedFields({
    inputTokens: input === undefined ? undefined : input + (read ?? 0) + (written ?? 0),
    outputTokens: asNumber(output),
    cacheReadTokens: read ?? asNumber(usage.cacheReadTokens ?? usage.cachedInputTokens ?? details.cached_tokens),
    cacheWriteTokens: written ?? asNumber(usage.cacheWriteTokens),
  });
}
