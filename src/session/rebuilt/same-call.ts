/** Finds the spans that describe one call, since an app may run several instrumentations at once. */

import type { StoredSpan } from "../../../exporters/span.js";
import { addTo } from "../../base/groups.js";
import { answersDiffer, type ComparableSpan, similarity } from "./comparable-span.js";

/** SDKs take a span's start from a clock that counts whole milliseconds. */
const CLOCK_SLACK_MS = 2;

type Calls = Map<ComparableSpan, ComparableSpan[]>;

/** Groups the spans that report one call, innermost first. A span that only wraps several calls is left out. */
export function groupByCall(comparables: readonly ComparableSpan[], ancestry: Ancestry): ComparableSpan[][] {
  const calls: Calls = new Map(comparables.map((comparable) => [comparable, [comparable]]));
  const depths = new Map(comparables.map((comparable) => [comparable, [...ancestry(comparable.span)].length]));
  const innermostFirst = (a: ComparableSpan, b: ComparableSpan) => (depths.get(b) ?? 0) - (depths.get(a) ?? 0);

  for (const [a, b] of overlappingPairs(comparables, ancestry)) {
    // One instrumentation reports a call once, so equal calls made together stay apart.
    const scopes = new Set(calls.get(a)?.map(({ span }) => span.scope.name));
    if (!calls.get(b)?.some(({ span }) => scopes.has(span.scope.name))) join(calls, a, b);
  }

  const wrappers = new Set<ComparableSpan>();
  const nested = [...nestedIn(comparables, ancestry)].sort(([a], [b]) => innermostFirst(a, b));
  for (const [outer, inner] of nested) {
    // Attempts that failed were retries of the one that did not.
    const answered = inner.filter(({ failed }) => !failed);
    const [first, ...more] = answered.length > 0 ? answered : inner.slice(-1);
    const isOneCall = first && !wrappers.has(first) && more.every((other) => calls.get(other) === calls.get(first));
    if (isOneCall) join(calls, outer, first);
    else if (!outer.exact) wrappers.add(outer);
  }
  const groups = [...new Set(calls.values())].map((group) => group.filter((comparable) => !wrappers.has(comparable)));
  return groups.filter((group) => group.length > 0).map((group) => group.sort(innermostFirst));
}

function join(calls: Calls, a: ComparableSpan, b: ComparableSpan): void {
  const group = [...new Set([...(calls.get(a) ?? []), ...(calls.get(b) ?? [])])];
  for (const comparable of group) calls.set(comparable, group);
}

/** Pairs from different instrumentations that overlap in time and look alike, the likeliest first. */
function overlappingPairs(
  comparables: readonly ComparableSpan[],
  ancestry: Ancestry,
): [ComparableSpan, ComparableSpan][] {
  const isInside = (inner: ComparableSpan, outer: ComparableSpan) => [...ancestry(inner.span)].includes(outer.span);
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
    const outerSpan = [...ancestry(inner.span)].find((span) => bySpan.has(span));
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
export type Ancestry = (span: StoredSpan) => Generator<StoredSpan>;

export function ancestryOf(spans: readonly StoredSpan[]): Ancestry {
  const byId = new Map(spans.map((span) => [`${span.traceId}-${span.spanId}`, span]));
  const parentOf = ({ traceId, parentSpanId }: StoredSpan) => byId.get(`${traceId}-${parentSpanId}`);
  return function* (span) {
    // Spans come from outside, so they may be each other's parents.
    const seen = new Set([span]);
    for (let parent = parentOf(span); parent && !seen.has(parent); parent = parentOf(parent)) {
      seen.add(parent);
      yield parent;
    }
  };
}
