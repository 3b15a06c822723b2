/** Finds the spans that describe one call, since an app may run several instrumentations at once. */

import { isDeepStrictEqual } from "node:util";
import { type StoredSpan, stringAttribute } from "../../../exporters/span.js";
import { addTo } from "../../base/groups.js";
import { parseJson } from "../../base/json.js";
import { GenAi } from "../../conventions/gen-ai-attributes.js";
import { type Message, textOf } from "../../providers/messages.js";
import type { Step } from "../step.js";
import { readResponse } from "../step-content.js";
import type { StepKind } from "../step-kinds.js";
import { callIdsOf, type History, historyOf, type SpanReport } from "./span-report.js";

/** SDKs take a span's start from a clock that counts whole milliseconds. */
const CLOCK_SLACK_MS = 2;

/** Groups the spans that report one call, innermost first. A span that only wraps several calls is left out. */
export function groupByCall(comparables: ComparableSpan[], ancestry: Ancestry): ComparableSpan[][] {
  const calls = new Map(comparables.map((comparable) => [comparable, [comparable]]));
  const join = (a: ComparableSpan, b: ComparableSpan) => {
    const group = [...new Set([...(calls.get(a) ?? []), ...(calls.get(b) ?? [])])];
    for (const comparable of group) calls.set(comparable, group);
  };
  const innermostFirst = (a: ComparableSpan, b: ComparableSpan) => ancestry(b.span).length - ancestry(a.span).length;

  for (const [a, b] of overlappingPairs(comparables, ancestry)) {
    // One instrumentation reports a call once, so equal calls made together stay apart.
    const scopes = new Set(calls.get(a)?.map(({ span }) => span.scope.name));
    if (!calls.get(b)?.some(({ span }) => scopes.has(span.scope.name))) join(a, b);
  }

  const wrappers = new Set<ComparableSpan>();
  const nested = [...nestedIn(comparables, ancestry)].sort(([a], [b]) => innermostFirst(a, b));
  for (const [outer, inner] of nested) {
    // Attempts that failed were retries of the one that did not.
    const answered = inner.filter(({ failed }) => !failed);
    const [first, ...more] = answered.length > 0 ? answered : inner.slice(-1);
    const isOneCall = first && !wrappers.has(first) && more.every((other) => calls.get(other) === calls.get(first));
    if (isOneCall) join(outer, first);
    else if (!outer.exact) wrappers.add(outer);
  }
  const groups = [...new Set(calls.values())].map((group) => group.filter((comparable) => !wrappers.has(comparable)));
  return groups.filter((group) => group.length > 0).map((group) => group.sort(innermostFirst));
}

/** Pairs from different instrumentations that overlap in time and look alike, the likeliest first. */
function overlappingPairs(comparables: ComparableSpan[], ancestry: Ancestry): [ComparableSpan, ComparableSpan][] {
  const isInside = (inner: ComparableSpan, outer: ComparableSpan) => ancestry(inner.span).includes(outer.span);
  const pairs: { pair: [ComparableSpan, ComparableSpan]; score: number; gapMs: number }[] = [];
  let open: ComparableSpan[] = [];
  for (const b of comparables.toSorted((x, y) => x.startMs - y.startMs)) {
    open = open.filter(({ endMs }) => endMs + CLOCK_SLACK_MS >= b.startMs);
    for (const a of open) {
      const score = a.span.scope.name === b.span.scope.name ? 0 : similarity(a, b);
      if (score === 0 || isInside(a, b) || isInside(b, a)) continue;
      pairs.push({ pair: [a, b], score, gapMs: b.startMs - a.startMs + Math.abs(b.endMs - a.endMs) });
    }
    open.push(b);
  }
  return pairs.sort((x, y) => y.score - x.score || x.gapMs - y.gapMs).map(({ pair }) => pair);
}

/** For each span, those directly inside it that report the same work at a lower level. */
function nestedIn(comparables: readonly ComparableSpan[], ancestry: Ancestry): Map<ComparableSpan, ComparableSpan[]> {
  const bySpan = new Map(comparables.map((comparable) => [comparable.span, comparable]));
  const nested = new Map<ComparableSpan, ComparableSpan[]>();
  for (const inner of comparables) {
    const outerSpan = ancestry(inner.span).find((span) => bySpan.has(span));
    const outer = outerSpan && bySpan.get(outerSpan);
    if (outer && isSameWork(outer, inner)) addTo(nested, outer, inner);
  }
  return nested;
}

function isSameWork(outer: ComparableSpan, inner: ComparableSpan): boolean {
  if (outer.exact && inner.exact) return false;
  if (outer.tool && inner.tool) {
    const isOtherReporter = outer.span.scope.name !== inner.span.scope.name;
    return similarity(outer, inner) > 1 || (isOtherReporter && outer.tool.name === inner.tool.name);
  }
  if (outer.tool || inner.tool) return false;
  // We record a call to an API that we do not know as plain HTTP.
  if (inner.kind === "http") return inner.exact?.payload?.http?.method === "POST";
  const hasOwnId = outer.responseId && inner.responseId && outer.responseId !== inner.responseId;
  return outer.kind === inner.kind && !(hasOwnId && answersDiffer(outer, inner));
}

/** Gives a span's ancestors, nearest first, as far as they are here. */
export type Ancestry = (span: StoredSpan) => StoredSpan[];

export function ancestryOf(spans: readonly StoredSpan[]): Ancestry {
  const byId = new Map(spans.map((span) => [`${span.traceId}-${span.spanId}`, span]));
  const parentOf = ({ traceId, parentSpanId }: StoredSpan) => byId.get(`${traceId}-${parentSpanId}`);
  const chains = new Map<StoredSpan, StoredSpan[]>();
  return (span) => {
    const known = chains.get(span);
    if (known) return known;
    // Spans come from outside, so they may be each other's parents.
    const seen = new Set([span]);
    for (let parent = parentOf(span); parent && !seen.has(parent); parent = parentOf(parent)) seen.add(parent);
    const chain = [...seen].slice(1);
    chains.set(span, chain);
    return chain;
  };
}

/** What tells one call from another. It is made either from a third-party span's `report` or from our `exact` step. */
interface ComparableSpan {
  report?: SpanReport;
  exact?: Step;
  span: StoredSpan;
  kind: StepKind;
  startMs: number;
  endMs: number;
  failed: boolean;
  responseId?: string;
  callIds: string[];
  /** The answer's text, unless it may have been cut. */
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
  return { ...base, responseId, ...modelFields(history, damage.problem ? undefined : answers[0], usage) };
}

export function comparableStep(exact: Step): ComparableSpan {
  const { span, kind, name, startMs, durationMs, failure, payload, usage } = exact;
  const base = { exact, span, kind, startMs, endMs: startMs + durationMs, failed: failure !== undefined };
  if (kind === "tool") {
    return { ...base, callIds: [], tool: { name, arguments: parseJson(payload?.requestBody().data ?? "") } };
  }
  const request = exact.modelRequest();
  const fields = modelFields(request && historyOf(request.messages), readResponse(exact)?.messages[0], usage);
  return { ...base, responseId: stringAttribute(span, GenAi.responseId), ...fields };
}

/** How much two spans that ran at the same time look like one call: from 0 (not at all) to 4 (they share an id). */
function similarity(a: ComparableSpan, b: ComparableSpan): number {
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

function answersDiffer(a: ComparableSpan, b: ComparableSpan): boolean {
  if (a.callIds.length > 0 && b.callIds.length > 0) return !a.callIds.some((id) => b.callIds.includes(id));
  return Boolean(a.text && b.text) && a.text !== b.text;
}

function modelFields(history: History | undefined, answer: Message | undefined, usage: Step["usage"]) {
  const tokens = usage.inputTokens ? `${usage.inputTokens}/${usage.outputTokens}` : undefined;
  return { historyKey: history?.key, callIds: callIdsOf(answer), text: answer && textOf(answer), tokens };
}
