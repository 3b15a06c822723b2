import { isDeepStrictEqual } from "node:util";
import { type StoredSpan, stringAttribute } from "../../../exporters/span.js";
import { parseJson } from "../../base/json.js";
import { GenAi } from "../../conventions/gen-ai-attributes.js";
import { type Message, textOf, toolCallsOf } from "../../providers/messages.js";
import type { Step } from "../step.js";
import { readResponse } from "../step-content.js";
import type { StepKind } from "../step-kinds.js";
import { historyOf, type SpanReport } from "./sighting.js";

/** What tells one call from another, whoever reported it. It has either a sighting or one of our own steps. */
export interface Witness {
  sighting?: SpanReport;
  exact?: Step;
  span: StoredSpan;
  kind: StepKind;
  startMs: number;
  endMs: number;
  failed: boolean;
  responseId?: string;
  callIds: string[];
  /** A model's words, unless they may have been cut. */
  text?: string;
  historyKey?: string;
  tokens?: string;
  tool?: { name: string; arguments: unknown };
}

export function witnessOfSighting(sighting: SpanReport): Witness {
  const { span, kind, startMs, endMs, failure } = sighting;
  const base = { sighting, span, kind, startMs, endMs, failed: failure !== undefined };
  if (sighting.kind === "tool") return { ...base, callIds: sighting.callId ? [sighting.callId] : [], tool: sighting };
  const { responseId, history, answers, usage, damage } = sighting;
  const answer = answerMarks(damage.problem ? undefined : answers[0]);
  return { ...base, ...answer, responseId, historyKey: history?.key, tokens: tokensOf(usage) };
}

export function witnessOfStep(exact: Step): Witness {
  const { span, kind, name, startMs, durationMs, failure, payload, usage } = exact;
  const base = { exact, span, kind, startMs, endMs: startMs + durationMs, failed: failure !== undefined };
  if (kind === "tool") {
    return { ...base, callIds: [], tool: { name, arguments: parseJson(payload?.requestBody().data ?? "") } };
  }
  const request = exact.modelRequest();
  return {
    ...base,
    ...answerMarks(readResponse(exact)?.messages[0]),
    responseId: stringAttribute(span, GenAi.responseId),
    historyKey: request && historyOf(request.messages).key,
    tokens: tokensOf(usage),
  };
}

/** How strongly two spans that ran at the same time look like one call. 0 is not at all. */
export function likeness(a: Witness, b: Witness): number {
  const same = (field: "responseId" | "text" | "historyKey" | "tokens") => Boolean(a[field]) && a[field] === b[field];
  if (a.kind !== b.kind) return 0;
  const sharesCall = a.callIds.some((id) => b.callIds.includes(id));
  if (a.tool && b.tool) {
    if (a.callIds.length > 0 && b.callIds.length > 0) return sharesCall ? 4 : 0;
    if (a.tool.name !== b.tool.name) return 0;
    if (a.tool.arguments === undefined || b.tool.arguments === undefined) return 1;
    return isDeepStrictEqual(a.tool.arguments, b.tool.arguments) ? 2 : 0;
  }
  if (same("responseId") || sharesCall) return 4;
  if (a.failed !== b.failed || answersDiffer(a, b)) return 0;
  if (same("historyKey")) return same("text") ? 3 : 2;
  if (a.responseId && b.responseId) return 0;
  // Equal counts or words prove little where both inputs are known and differ.
  return same("tokens") && (same("text") || !a.historyKey || !b.historyKey) ? 1 : 0;
}

export function answersDiffer(a: Witness, b: Witness): boolean {
  if (a.callIds.length > 0 && b.callIds.length > 0) return !a.callIds.some((id) => b.callIds.includes(id));
  return Boolean(a.text && b.text) && a.text !== b.text;
}

function answerMarks(answer: Message | undefined): Pick<Witness, "callIds" | "text"> {
  return { callIds: answer ? toolCallsOf(answer).flatMap(({ id }) => id ?? []) : [], text: answer && textOf(answer) };
}

function tokensOf({ inputTokens, outputTokens }: Step["usage"]): string | undefined {
  return inputTokens ? `${inputTokens}/${outputTokens}` : undefined;
}
