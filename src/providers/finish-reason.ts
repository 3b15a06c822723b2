import { asLabel, definedFields } from "../base/json.js";
import type { FinishReason, Message, Part } from "./messages.js";

/** The spellings of APIs, frameworks and instrumentations, in lower case and with no separators. */
const SPELLINGS: Record<string, RegExp> = {
  stop: /^(stop|completed|endturn|stopsequence)$/,
  tool_call: /^(toolcalls?|tooluse|toolexecution|functioncall)$/,
  length: /^(length|maxtokens|maxoutputtokens|modellength|modelcontextwindowexceeded|incomplete)$/,
  content_filter:
    /^(contentfilter(ed)?|refusal|guardrailintervened|recitation|blocklist|(image)?(prohibitedcontent|safety)|spii)$/,
  error: /^(error|failed|malformedfunctioncall)$/,
  // Anthropic's own, each of which tells the agent to do something other than take the answer.
  pause_turn: /^pauseturn$/,
  compaction: /^compaction$/,
  server_timeout: /^servertimeout$/,
  schema_enforcement_failed: /^schemaenforcementfailed$/,
};

export function knownFinishReason(spelling: string): FinishReason | undefined {
  const key = spelling.toLowerCase().replace(/[^a-z]/g, "");
  return Object.keys(SPELLINGS).find((reason) => SPELLINGS[reason]?.test(key));
}

/**
 * The content has the last word on a plain stop, because a forced tool call, a refusal and every whole Responses answer
 * end in one. An unknown reason keeps its spelling. With no reason the answer is unfinished.
 */
export function finishReasonOf(wireReason: unknown, parts: readonly Part[]): FinishReason | undefined {
  const spelling = asLabel(wireReason);
  if (spelling === undefined) return undefined;
  const known = knownFinishReason(spelling);
  if (known !== undefined && known !== "stop") return known;
  if (parts.some((part) => part.type === "tool_call")) return "tool_call";
  return parts.some((part) => part.wire?.refusal) ? "content_filter" : (known ?? spelling);
}

export function answerMessage(parts: Part[], wireReason: unknown): Message {
  return definedFields({ role: "assistant", parts, finish_reason: finishReasonOf(wireReason, parts) });
}

/** The reason to send for an answer. One that has none is sent as finished, since clients reject it otherwise. */
export function reasonToRender(answer: Message): FinishReason {
  return finishReasonOf(answer.finish_reason ?? "stop", answer.parts) ?? "stop";
}
