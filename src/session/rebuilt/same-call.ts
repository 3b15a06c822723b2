import { addTo } from "../../base/groups.js";
import type { Ancestry } from "./ancestry.js";
import { answersDiffer, likeness, type Witness } from "./likeness.js";

/** SDKs take a span's start from a clock that counts whole milliseconds. */
const CLOCK_SLACK_MS = 2;

type Calls = Map<Witness, Witness[]>;

/** Gathers the spans that report one call, innermost first. A span that only wraps several calls is left out. */
export function groupByCall(witnesses: readonly Witness[], ancestry: Ancestry): Witness[][] {
  const calls: Calls = new Map(witnesses.map((witness) => [witness, [witness]]));
  const depths = new Map(witnesses.map((witness) => [witness, [...ancestry(witness.span)].length]));
  const innermostFirst = (a: Witness, b: Witness) => (depths.get(b) ?? 0) - (depths.get(a) ?? 0);

  for (const [a, b] of sideBySide(witnesses, ancestry)) {
    // One instrumentation reports a call once, so equal calls made together stay apart.
    const scopes = new Set(calls.get(a)?.map(({ span }) => span.scope.name));
    if (!calls.get(b)?.some(({ span }) => scopes.has(span.scope.name))) join(calls, a, b);
  }

  const wrappers = new Set<Witness>();
  const nested = [...nestedIn(witnesses, ancestry)].sort(([a], [b]) => innermostFirst(a, b));
  for (const [outer, inner] of nested) {
    // Attempts that failed were retries of the one that did not.
    const answered = inner.filter(({ failed }) => !failed);
    const [first, ...more] = answered.length > 0 ? answered : inner.slice(-1);
    const isOneCall = first && !wrappers.has(first) && more.every((other) => calls.get(other) === calls.get(first));
    if (isOneCall) join(calls, outer, first);
    else if (!outer.exact) wrappers.add(outer);
  }
  const groups = [...new Set(calls.values())].map((group) => group.filter((witness) => !wrappers.has(witness)));
  return groups.filter((group) => group.length > 0).map((group) => group.sort(innermostFirst));
}

function join(calls: Calls, a: Witness, b: Witness): void {
  const group = [...new Set([...(calls.get(a) ?? []), ...(calls.get(b) ?? [])])];
  for (const witness of group) calls.set(witness, group);
}

/** Pairs from different instrumentations that overlap in time and look alike, the likeliest first. */
function sideBySide(witnesses: readonly Witness[], ancestry: Ancestry): [Witness, Witness][] {
  const isInside = (inner: Witness, outer: Witness) => [...ancestry(inner.span)].includes(outer.span);
  const pairs: { pair: [Witness, Witness]; score: number; gapMs: number }[] = [];
  let open: Witness[] = [];
  for (const b of witnesses.toSorted((x, y) => x.startMs - y.startMs)) {
    open = open.filter(({ endMs }) => endMs + CLOCK_SLACK_MS >= b.startMs);
    for (const a of open) {
      const score = a.span.scope.name === b.span.scope.name ? 0 : likeness(a, b);
      if (score === 0 || isInside(a, b) || isInside(b, a)) continue;
      pairs.push({ pair: [a, b], score, gapMs: b.startMs - a.startMs + Math.abs(b.endMs - a.endMs) });
    }
    open.push(b);
  }
  return pairs.sort((x, y) => y.score - x.score || x.gapMs - y.gapMs).map(({ pair }) => pair);
}

/** For each span, those directly inside it that report the same work at a lower level. */
function nestedIn(witnesses: readonly Witness[], ancestry: Ancestry): Map<Witness, Witness[]> {
  const bySpan = new Map(witnesses.map((witness) => [witness.span, witness]));
  const nested = new Map<Witness, Witness[]>();
  for (const inner of witnesses) {
    const outerSpan = [...ancestry(inner.span)].find((span) => bySpan.has(span));
    const outer = outerSpan && bySpan.get(outerSpan);
    if (outer && repeats(outer, inner)) addTo(nested, outer, inner);
  }
  return nested;
}

function repeats(outer: Witness, inner: Witness): boolean {
  if (outer.exact && inner.exact) return false;
  if (outer.tool && inner.tool) {
    const isOtherReporter = outer.span.scope.name !== inner.span.scope.name;
    return likeness(outer, inner) > 1 || (isOtherReporter && outer.tool.name === inner.tool.name);
  }
  if (outer.tool || inner.tool) return false;
  // We record a call to an API that we do not know as plain HTTP.
  if (inner.kind === "http") return inner.exact?.payload?.http?.method === "POST";
  const hasOwnId = outer.responseId && inner.responseId && outer.responseId !== inner.responseId;
  return outer.kind === inner.kind && !(hasOwnId && answersDiffer(outer, inner));
}
