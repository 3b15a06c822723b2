import type { StoredSpan } from "../../exporters/span.js";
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

export function usageAttributes(usage: Usage): Record<string, number | undefined> {
  return {
    [GenAi.inputTokens]: usage.inputTokens,
    [GenAi.outputTokens]: usage.outputTokens,
    [GenAi.cacheReadTokens]: usage.cacheReadTokens,
    [GenAi.cacheWriteTokens]: usage.cacheWriteTokens,
    [GenAi.reasoningTokens]: usage.reasoningTokens,
  };
}

const AGENT_ATTRIBUTE =
  /^(rewind\.kind$|gen_ai\.|llm\.|ai\.(operationId|model\.|toolCall\.)|openinference\.span\.kind$|traceloop\.span\.kind$|langfuse\.observation\.)/;

/** Whether a span is ours, or from any GenAI instrumentation. It reads only keys, so it is cheap enough for every span. */
export function isAgentSpan({ attributes }: Pick<StoredSpan, "attributes">): boolean {
  return Object.keys(attributes).some((key) => AGENT_ATTRIBUTE.test(key));
}
