import { numberAttribute, type StoredSpan, stringAttribute } from "../../exporters/span.js";
import type { Usage } from "../providers/provider.js";

/** Attribute names of the OpenTelemetry GenAI conventions, v0.1.0. They are unstable upstream, so they are pinned here. */
export const GenAi = {
  operation: "gen_ai.operation.name",
  provider: "gen_ai.provider.name",
  requestModel: "gen_ai.request.model",
  stream: "gen_ai.request.stream",
  maxTokens: "gen_ai.request.max_tokens",
  temperature: "gen_ai.request.temperature",
  previousResponseId: "gen_ai.request.previous_response.id",
  outputType: "gen_ai.output.type",
  responseModel: "gen_ai.response.model",
  responseId: "gen_ai.response.id",
  finishReasons: "gen_ai.response.finish_reasons",
  inputTokens: "gen_ai.usage.input_tokens",
  outputTokens: "gen_ai.usage.output_tokens",
  cacheReadTokens: "gen_ai.usage.cache_read.input_tokens",
  cacheWriteTokens: "gen_ai.usage.cache_write.input_tokens",
  reasoningTokens: "gen_ai.usage.reasoning.output_tokens",
  systemInstructions: "gen_ai.system_instructions",
  inputMessages: "gen_ai.input.messages",
  outputMessages: "gen_ai.output.messages",
  toolDefinitions: "gen_ai.tool.definitions",
  toolName: "gen_ai.tool.name",
  toolArguments: "gen_ai.tool.call.arguments",
  toolResult: "gen_ai.tool.call.result",
} as const;

/** Where a span keeps each part of a call's usage. Those that the conventions lack have names of ours. */
const USAGE: Record<keyof Usage, string> = {
  inputTokens: GenAi.inputTokens,
  outputTokens: GenAi.outputTokens,
  cacheReadTokens: GenAi.cacheReadTokens,
  cacheWriteTokens: GenAi.cacheWriteTokens,
  reasoningTokens: GenAi.reasoningTokens,
  cacheWriteHourTokens: "rewind.usage.cache_write_1h_tokens",
  audioInputTokens: "rewind.usage.audio_input_tokens",
  audioCacheReadTokens: "rewind.usage.audio_cache_read_tokens",
  audioOutputTokens: "rewind.usage.audio_output_tokens",
  imageOutputTokens: "rewind.usage.image_output_tokens",
  webSearches: "rewind.usage.web_searches",
  serviceTier: "rewind.usage.service_tier",
};
const USAGE_FIELDS = Object.entries(USAGE) as [keyof Usage, string][];

export function usageAttributes(usage: Usage): Record<string, number | string | undefined> {
  return Object.fromEntries(USAGE_FIELDS.map(([field, key]) => [key, usage[field]]));
}

export function readUsage(span: StoredSpan): Usage {
  const usage: Record<string, number | string> = {};
  for (const [field, key] of USAGE_FIELDS) {
    const value = field === "serviceTier" ? stringAttribute(span, key) : numberAttribute(span, key);
    if (value !== undefined) usage[field] = value;
  }
  return usage;
}

const AGENT_ATTRIBUTE =
  /^(rewind\.kind$|gen_ai\.|llm\.|ai\.(operationId|model\.|toolCall\.)|openinference\.span\.kind$|traceloop\.span\.kind$|langfuse\.observation\.|langsmith\.span\.kind$|mlflow\.spanType$)/;

/** Whether a span is ours, or from any GenAI instrumentation. It reads only keys, so it is cheap enough for every span. */
export function isAgentSpan({ attributes }: Pick<StoredSpan, "attributes">): boolean {
  return Object.keys(attributes).some((key) => AGENT_ATTRIBUTE.test(key));
}
