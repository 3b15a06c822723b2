import { finishReasonOf } from "../providers/finish-reason.js";
import type { FinishReason, Part } from "../providers/messages.js";

/** Keys are in lower case, with no separators. */
const FINISH_REASONS = new Map<string, FinishReason>([
  ["toolcall", "tool_call"],
  ["toolcalls", "tool_call"],
  ["tooluse", "tool_call"],
  ["toolexecution", "tool_call"],
  ["functioncall", "tool_call"],
  ["length", "length"],
  ["maxtokens", "length"],
  ["maxoutputtokens", "length"],
  ["modelcontextwindowexceeded", "length"],
  ["contentfilter", "content_filter"],
  ["refusal", "content_filter"],
  ["safety", "content_filter"],
  ["pauseturn", "pause_turn"],
  ["error", "error"],
  ["failed", "error"],
]);

const VENDORS = new Map([
  ["open_ai", "openai"],
  ["azure", "azure.ai.openai"],
  ["amazon-bedrock", "aws.bedrock"],
  ["gemini", "gcp.gemini"],
  ["mistral", "mistral_ai"],
  ["mistralai", "mistral_ai"],
  ["xai", "x_ai"],
]);

/** Frameworks that put their own name where the provider's belongs. */
const NOT_VENDORS = ["strands-agents", "langchain", "gcp.vertex.agent"];

/** The content decides between a stop and a tool call. `tool_call` with no calls among the parts means they were lost. */
export function neutralFinishReason(spelling: string | undefined, parts: readonly Part[]): FinishReason {
  const reason = FINISH_REASONS.get((spelling ?? "").toLowerCase().replace(/[^a-z]/g, "")) ?? "stop";
  return finishReasonOf(reason, parts) ?? reason;
}

export function neutralVendor(spelling: string | undefined): string | undefined {
  const name = spelling?.toLowerCase();
  return name === undefined || NOT_VENDORS.includes(name) ? undefined : (VENDORS.get(name) ?? name);
}
