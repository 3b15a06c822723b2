import { isDeepStrictEqual } from "node:util";
import { type StoredSpan, stringAttribute } from "../../../exporters/span.js";
import { parseJson } from "../../base/json.js";
import { GenAi } from "../../conventions/gen-ai-attributes.js";
import { type Message, textOf, toolCallsOf } from "../../providers/messages.js";
import type { Step } from "../step.js";
import { readResponse } from "../step-content.js";
import type { StepKind } from "../step-kinds.js";
import { historyOf, type SpanReport } from "./span-report.js";

/** What tells one call from another. It is made either from a third-party span's `report` or from our `exact` step. */
export interface ComparableSpan {
  report?: SpanReport;
  exact?: Step;
  span: StoredSpan;
  kind: StepKind;
  startMs: number;
  endMs: number;
  failed: boolean;
  responseId?: string;
  callIds: string[];
  /** The answer's text, unless they may have been cut. */
  text?: string;
  historyKey?: string;
  tokens?: string;
  tool?: { name: string; arguments: unknown };
}

export function comparableReport(report: SpanReport): ComparableSpan {
  const { span, kind, startMs, endMs, failure } = report;
  const base = { report, span, kind, startMs, endMs, failed: failure !== undefined };
  if (report.kind === "tool") return { ...base, callIds: report.callId ? [report.callId] : [], tool: report };
  const { responseId, history, answers, usage, damage } = report;
  const answer = answerFields(damage.problem ? undefined : answers[0]);
  return { ...base, ...answer, responseId, historyKey: history?.key, tokens: tokensOf(usage) };
}

export function comparableStep(exact: Step): ComparableSpan {
  const { span, kind, name, startMs, durationMs, failure, payload, usage } = exact;
  const base = { exact, span, kind, startMs, endMs: startMs + durationMs, failed: failure !== undefined };
  if (kind === "tool") {
    return { ...base, callIds: [], tool: { name, arguments: parseJson(payload?.requestBody().data ?? "") } };
  }
  const request = exact.modelRequest();
  return {
    ...base,
    ...answerFields(readResponse(exact)?.messages[0]),
    responseId: stringAttribute(span, GenAi.responseId),
    historyKey: request && historyOf(request.messages).key,
    tokens: tokensOf(usage),
  };
}

/** How much two spans that ran at the same time look like one call: from 0 (not at all) to 4 (they share an id). */
export function similarity(a: ComparableSpan, b: ComparableSpan): number {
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
  // Equal token counts or texts prove little where both inputs are known and differ.
  return same("tokens") && (same("text") || !a.historyKey || !b.historyKey) ? 1 : 0;
}

export function answersDiffer(a: ComparableSpan, b: ComparableSpan): boolean {
  if (a.callIds.length > 0 && b.callIds.length > 0) return !a.callIds.some((id) => b.callIds.includes(id));
  return Boolean(a.text && b.text) && a.text !== b.text;
}

function answerFields(answer: Message | undefined): Pick<ComparableSpan, "callIds" | "text"> {
  return { callIds: answer ? toolCallsOf(answer).flatMap(({ id }) => id ?? []) : [], text: answer && textOf(answer) };
}

function tokensOf({ inputTokens, outputTokens }: Step["usage"]): string | undefined {
  return inputTokens ? `${inputTokens}/${outputTokens}` : undefined;
}
