/** Reads what a third-party span says about a model call or a tool call. */

import { createHash } from "node:crypto";
import { nanosToMillis, type StoredSpan } from "../../../exporters/span.js";
import { dropOldestPast } from "../../base/groups.js";
import { withoutStandIns } from "../../conventions/content/stand-ins.js";
import type {
  CallReport,
  Convention,
  KeptRequest,
  ModelReport,
  Relatives,
  ToolReport,
} from "../../conventions/convention.js";
import { conventionOf, relativesAmong } from "../../conventions/registry.js";
import { cutProblem, damageOf, longerValueFinder, type SpanDamage } from "../../conventions/span-damage.js";
import { spanFailure } from "../../conventions/span-failure.js";
import { neutralFinishReason } from "../../conventions/spellings.js";
import { type Message, resultsOf, textOf, toolCallsOf } from "../../providers/messages.js";
import type { Rebuilt } from "../step.js";

/** A short session's requests are each asked for several times. */
const RECENT_REQUESTS = 8;
const recentRequests = new Map<StoredSpan, KeptRequest>();

/** What is needed of a call's input to relate it to other calls. Histories grow as n², so they are not held. */
type History = ReturnType<typeof historyOf>;

interface SpanFields {
  span: StoredSpan;
  convention: Convention;
  startMs: number;
  endMs: number;
  failure?: string;
  damage: SpanDamage;
}

export interface ModelSpanReport extends SpanFields, Omit<ModelReport, "request"> {
  model?: string;
  kept: Rebuilt["kept"];
  history?: History;
  request(): KeptRequest;
}

export type ToolSpanReport = SpanFields & ToolReport;

/** What one third-party span says about a call. Several spans may report the same call. */
export type SpanReport = ModelSpanReport | ToolSpanReport;

export function readSpanReports(spans: readonly StoredSpan[]): SpanReport[] {
  const relatives = relativesAmong(spans);
  const hasLonger = longerValueFinder(spans);
  const reports = spans.flatMap((span): SpanReport | [] => {
    const convention = conventionOf(span);
    const report = withoutStandIns(convention?.read(span, relatives));
    if (!convention || !report) return [];
    const times = { startMs: nanosToMillis(span.start), endMs: nanosToMillis(span.end) };
    const seen = { span, convention, ...times, failure: failureOf(span, report), damage: damageOf(span, hasLonger) };
    return report.kind === "tool" ? { ...seen, ...report } : modelSpanReport(seen, report, relatives);
  });
  const limits = new Set(reports.flatMap(({ damage }) => damage.limit ?? []));
  for (const { damage } of reports) {
    const length = damage.longestText;
    if (length && limits.has(length)) damage.problem = cutProblem("a value", length);
  }
  return reports;
}

function modelSpanReport(seen: SpanFields, { request, ...report }: ModelReport, relatives: Relatives): ModelSpanReport {
  const { messages = [], approximate, systemUnknown, tools, model, isCompletion } = request;
  // With content switched off, some instrumentations still list the messages' roles.
  const input = !approximate && messages.some(({ parts, role }) => role !== "assistant" && parts.some(hasContent));
  const reasonOf = (answer: Message) => neutralFinishReason(answer.finish_reason ?? report.finishReason, answer.parts);
  const answers = report.answers.filter(({ parts }) => parts.length > 0 || report.verbatim);
  remember(seen.span, request);
  return {
    ...seen,
    ...report,
    answers: answers.map((answer) => ({ ...answer, finish_reason: reasonOf(answer) })),
    model,
    kept: { input, system: input && !systemUnknown, tools: tools !== undefined || isCompletion === true },
    history: input ? historyOf(messages) : undefined,
    request: requestReader(seen, relatives),
  };
}

/** A function of its own, so that the closure keeps only the span alive and not the parsed request. */
function requestReader({ span, convention }: SpanFields, relatives: Relatives): () => KeptRequest {
  const read = () => (withoutStandIns(convention.read(span, relatives)) as ModelReport).request;
  return () => recentRequests.get(span) ?? remember(span, read());
}

function remember(span: StoredSpan, request: KeptRequest): KeptRequest {
  dropOldestPast(RECENT_REQUESTS, recentRequests.set(span, request));
  return request;
}

function hasContent(part: Message["parts"][number]): boolean {
  return part.type !== "tool_call_response" || part.response !== undefined;
}

function failureOf(span: StoredSpan, { error }: CallReport): string | undefined {
  const failure = spanFailure(span);
  return (failure && span.status?.message) || (error ?? failure?.text);
}

/**
 * `key` is equal for equal histories. `lastTurn` is the last assistant turn with the key of what came before it, and
 * `resultIds` are the tool results after it. The system prompt is left out: spans may lack it, and agents may change it.
 */
export function historyOf(all: readonly Message[]) {
  const messages = all.filter(({ role }) => role !== "system");
  const at = messages.findLastIndex(({ role }) => role === "assistant");
  const hash = createHash("sha256");
  let lastTurn: { message: Message; key: string } | undefined;
  for (const [index, message] of messages.entries()) {
    // A copy, since a slice of a parsed text may keep all of that text alive.
    if (index === at) lastTurn = { message: structuredClone(message), key: hash.copy().digest("hex") };
    const results = resultsOf(message).map(({ response }) => response);
    const calls = toolCallsOf(message).map((call) => [call.name, call.arguments]);
    hash.update(JSON.stringify([message.role, textOf(message), calls, results]));
  }
  const resultIds = messages.slice(at + 1).flatMap((message) => resultsOf(message).map(({ id }) => id));
  return { key: hash.digest("hex"), lastTurn, resultIds };
}
