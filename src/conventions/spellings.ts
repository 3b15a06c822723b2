/** The names of vendors and finish reasons, from an instrumentation's spelling to ours. */
import { finishReasonOf, knownFinishReason } from "../providers/finish-reason.js";
import type { FinishReason, Part } from "../providers/messages.js";

const VENDORS = new Map([
  ["open_ai", "openai"],
  ["azure", "azure.ai.openai"],
  ["az.ai.openai", "azure.ai.openai"],
  ["az.ai.inference", "azure.ai.inference"],
  ["vertex_ai", "gcp.vertex_ai"],
  ["amazon-bedrock", "aws.bedrock"],
  ["amazon_bedrock", "aws.bedrock"],
  ["bedrock", "aws.bedrock"],
  ["google_vertexai", "gcp.vertex_ai"],
  ["google", "gcp.gemini"],
  ["google_genai", "gcp.gemini"],
  ["gemini", "gcp.gemini"],
  ["text-completion-openai", "openai"],
  ["mistral", "mistral_ai"],
  ["mistralai", "mistral_ai"],
  ["xai", "x_ai"],
]);

/** Frameworks that put their own name where the provider's belongs. */
const NOT_VENDORS = ["strands-agents", "langchain", "gcp.vertex.agent"];

/** The content decides between a stop and a tool call. `tool_call` with no calls among the parts means they were lost. */
export function neutralFinishReason(spelling: string | undefined, parts: readonly Part[]): FinishReason {
  const reason = knownFinishReason(spelling ?? "") ?? "stop";
  return finishReasonOf(reason, parts) ?? reason;
}

export function neutralVendor(spelling: string | undefined): string | undefined {
  const name = spelling?.toLowerCase();
  return name === undefined || NOT_VENDORS.includes(name) ? undefined : (VENDORS.get(name) ?? name);
}
