import { asLabel, definedFields } from "./json.js";
import type { FinishReason, Message, Part } from "./messages.js";

const NEUTRAL_SPELLINGS = new Map<string, FinishReason>([
  ["completed", "stop"],
  ["end_turn", "stop"],
  ["stop_sequence", "stop"],
  ["max_tokens", "length"],
  ["max_output_tokens", "length"],
  ["model_length", "length"],
  ["model_context_window_exceeded", "length"],
  ["tool_calls", "tool_call"],
  ["tool_use", "tool_call"],
  ["function_call", "tool_call"],
  ["refusal", "content_filter"],
  ["failed", "error"],
]);

/**
 * The content has the last word, because a forced tool call, a refusal and every whole Responses answer end in a plain
 * stop. An unknown reason, such as `pause_turn`, keeps its spelling. With no reason the answer is unfinished.
 */
export function finishReasonOf(wireReason: unknown, parts: readonly Part[]): FinishReason | undefined {
  const spelling = asLabel(wireReason);
  if (spelling === undefined) return undefined;
  const reason = NEUTRAL_SPELLINGS.get(spelling) ?? spelling;
  if (reason === "length" || reason === "error") return reason;
  if (parts.some((part) => part.type === "tool_call")) return "tool_call";
  return parts.some((part) => part.wire?.refusal) ? "content_filter" : reason;
}

export function answerMessage(parts: Part[], wireReason: unknown): Message {
  return definedFields({ role: "assistant", parts, finish_reason: finishReasonOf(wireReason, parts) });
}

/** The reason to send for an answer. One that has none is sent as finished, since clients reject it otherwise. */
export function reasonToRender(answer: Message): FinishReason {
  return finishReasonOf(answer.finish_reason ?? "stop", answer.parts) ?? "stop";
}
