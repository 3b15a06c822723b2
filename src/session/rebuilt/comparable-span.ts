/** Puts third-party spans and our own steps into one form, so that they can be compared. */

import { type StoredSpan, stringAttribute } from "../../../exporters/span.js";
import { parseJson } from "../../base/json.js";
import { answerIds, uniqueCallId } from "../../conventions/call-ids.js";
import { GenAi } from "../../conventions/gen-ai-attributes.js";
import { callIdsOf, type Message, textOf } from "../../providers/messages.js";
import type { Step } from "../step.js";
import { readResponse } from "../step-content.js";
import type { StepKind } from "../step-kinds.js";
import { historyOf, type SpanReport } from "./span-report.js";

/** It is made either from a third-party span's `report` or from our `exact` step. */
export interface ComparableSpan {
  report?: SpanReport;
  exact?: Step;
  span: StoredSpan;
  kind: StepKind;
  /** Whether it shows a failure and no part of an answer. */
  failed: boolean;
  /** The ids that only this call should have. */
  ids: string[];
  responseId?: string;
  /** The ids of the answer's tool calls, or of the call that a tool answers. */
  callIds: string[];
  /** The answer's text, unless it may have been cut. */
  text?: string;
  historyKey?: string;
  outputTokens?: number;
  tool?: { name: string; arguments: unknown };
}

export function comparableReport(report: SpanReport): ComparableSpan {
  const { span, kind, failure } = report;
  const base = { report, span, kind, failed: failure !== undefined };
  if (report.kind === "tool") {
    const { callId, name } = report;
    return { ...base, ids: uniqueCallId(callId, name), callIds: callId ? [callId] : [], tool: report };
  }
  const { responseId, history, answers, usage, damage } = report;
  const fields = { ...base, responseId, historyKey: history?.key, outputTokens: usage.outputTokens };
  return withAnswer(fields, damage.problem ? undefined : answers[0]);
}

export function comparableStep(exact: Step): ComparableSpan {
  const { span, kind, name, failure, payload, usage } = exact;
  const base = { exact, span, kind, failed: failure !== undefined };
  if (kind === "tool") {
    return { ...base, ids: [], callIds: [], tool: { name, arguments: parseJson(payload?.requestBody().data ?? "") } };
  }
  const request = exact.modelRequest();
  const response = readResponse(exact);
  // A model call that was stored as plain HTTP has its id only in its body.
  const responseId = stringAttribute(span, GenAi.responseId) ?? response?.id;
  const historyKey = request && historyOf(request.messages).key;
  const fields = { ...base, responseId, historyKey, outputTokens: usage.outputTokens };
  return withAnswer(fields, response?.messages[0]);
}

function withAnswer(fields: Omit<ComparableSpan, "ids" | "callIds">, answer: Message | undefined): ComparableSpan {
  const told = {
    ids: answerIds(fields.responseId, answer),
    callIds: callIdsOf(answer),
    text: answer && textOf(answer),
  };
  return { ...fields, ...told, failed: fields.failed && !hasAnswer(told) };
}

export function hasAnswer({ text, callIds }: Pick<ComparableSpan, "text" | "callIds">): boolean {
  return Boolean(text) || callIds.length > 0;
}

/** Whether both spans kept the field, and it differs. */
export function differs(a: ComparableSpan, b: ComparableSpan, field: Compared): boolean {
  return Boolean(a[field] && b[field]) && a[field] !== b[field];
}

type Compared = "responseId" | "text" | "historyKey" | "outputTokens";
