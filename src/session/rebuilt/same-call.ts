/**
 * Finds the spans that report one call, since an app may run several instrumentations at once. It takes evidence: a
 * shared id, or one span inside the other. Times, token counts and equal content are none.
 */

import { isDeepStrictEqual } from "node:util";
import type { StoredSpan } from "../../../exporters/span.js";
import { addTo, groupBy } from "../../base/groups.js";
import { reporterOf } from "../../conventions/call-ids.js";
import { relativesAmong } from "../../conventions/registry.js";
import { type ComparableSpan, differs, hasAnswer } from "./comparable-span.js";

/** Groups the spans that report one call, innermost first. A span that only wraps several calls is left out. */
export function groupByCall(comparables: ComparableSpan[], ancestry: Ancestry): ComparableSpan[][] {
  const innermostFirst = (a: ComparableSpan, b: ComparableSpan) => ancestry(b.span).length - ancestry(a.span).length;
  const byDepth = comparables.toSorted(innermostFirst);
  const nested = nestedIn(comparables, ancestry);
  const repeated = repeatedIds(byDepth, ancestry);
  const calls = new Map(comparables.map((comparable) => [comparable, [comparable]]));
  const callOf = (comparable: ComparableSpan) => calls.get(comparable) ?? [];
  const join = (a: ComparableSpan[], b: ComparableSpan[]) => {
    const call = [...new Set([...a, ...b])];
    if (canBeOneCall(call)) for (const comparable of call) calls.set(comparable, call);
  };
  const wrapped = new Map<ComparableSpan, ComparableSpan[]>();
  const firstWithId = new Map<string, ComparableSpan>();

  // From the inside out, so that what a span holds has been joined by the time that it is counted.
  for (const span of byDepth.toSorted((a, b) => Number(nested.has(a)) - Number(nested.has(b)))) {
    const inner = (nested.get(span) ?? []).flatMap((one) => wrapped.get(one) ?? one);
    const inside = [...new Set(lastAttempts(span, inner).map(callOf))];
    if (inside.length === 1) join(callOf(span), inside[0] ?? []);
    else if (!span.exact && inside.some((call) => canBeOneCall([span, ...call]))) {
      wrapped.set(span, inner);
      continue;
    }
    for (const id of idsOf(span).filter((one) => !repeated.has(one))) {
      const first = firstWithId.get(id) ?? span;
      firstWithId.set(id, first);
      join(callOf(first), callOf(span));
    }
  }
  const groups = new Set(comparables.filter((comparable) => !wrapped.has(comparable)).map(callOf));
  return [...groups].map((group) => group.sort(innermostFirst));
}

/** This is asked of a whole group, so that no third span can link two that are different calls. */
function canBeOneCall(spans: readonly ComparableSpan[]): boolean {
  const responseIds = new Set(spans.flatMap(({ responseId }) => responseId || []));
  // A stream's span may still be the active one when the app makes its next call.
  const isNextCall = (a: ComparableSpan, b: ComparableSpan) =>
    reporterOf(a.span) === reporterOf(b.span) && differs(a, b, "historyKey") && differs(a, b, "text");
  const hasNextCall = spans.some((a) => spans.some((b) => isNextCall(a, b)));
  return responseIds.size <= 1 && spans.filter(({ exact }) => exact).length <= 1 && !hasNextCall;
}

/** Leaves out the attempts that failed and were retried, perhaps by a client that has no span of its own. */
function lastAttempts(outer: ComparableSpan, inner: ComparableSpan[]): ComparableSpan[] {
  const answered = inner.filter(({ failed }) => !failed);
  return answered.length > 0 || hasAnswer(outer) ? answered : inner.slice(-1);
}

/** A model call and the tool that it asked for have the same call id. */
function idsOf({ kind, ids }: ComparableSpan): string[] {
  return ids.map((id) => `${kind} ${id}`);
}

/** The ids that one instrumentation gives to several calls, as behind a mock or a cache. Takes spans innermost first. */
function repeatedIds(byDepth: readonly ComparableSpan[], ancestry: Ancestry): Set<string> {
  const uses = byDepth.flatMap((comparable) => idsOf(comparable).map((id) => ({ id, span: comparable.span })));
  const repeated = new Set<string>();
  for (const [first, ...others] of groupBy(uses, ({ id, span }) => `${reporterOf(span)} ${id}`).values()) {
    if (first && others.some(({ span }) => !ancestry(first.span).includes(span))) repeated.add(first.id);
  }
  return repeated;
}

/** For each span, those directly inside it that may report the same work at a lower level. */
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
    if (outer.ids.some((id) => inner.ids.includes(id))) return true;
    const isOtherReporter = reporterOf(outer.span) !== reporterOf(inner.span);
    const given = outer.tool.arguments;
    const hasSameInput = given !== undefined && isDeepStrictEqual(given, inner.tool.arguments);
    return outer.tool.name === inner.tool.name && (isOtherReporter || hasSameInput);
  }
  if (outer.tool || inner.tool) return false;
  // We record a call to an API that we do not know as plain HTTP.
  if (inner.kind === "http") return inner.exact?.payload?.http?.method === "POST";
  return outer.kind === inner.kind;
}

/** Gives a span's ancestors, nearest first, as far as they are here. */
export type Ancestry = (span: StoredSpan) => StoredSpan[];

export function ancestryOf(spans: readonly StoredSpan[]): Ancestry {
  const parentOf = relativesAmong(spans).parent;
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
