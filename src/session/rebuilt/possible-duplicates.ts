/** Finds the steps that may be one call reported twice, where no evidence says so and nothing rules it out. */
import { isDeepStrictEqual } from "node:util";
import { reporterOf } from "../../conventions/call-ids.js";
import type { Step } from "../step.js";
import { type ComparableSpan, differs } from "./comparable-span.js";
import { ranked } from "./merge-reports.js";
import type { Ancestry } from "./same-call.js";

/** SDKs take a span's start from a clock that counts whole milliseconds. */
const CLOCK_SLACK_MS = 2;

/** Maps each such step to the one that it may duplicate, which kept the call at least as well. */
export function possibleDuplicates(spansByStep: Map<Step, ComparableSpan[]>, ancestry: Ancestry): Map<Step, Step> {
  const spansOf = (step: Step) => spansByStep.get(step) ?? [];
  const mayBeOneCall = (a: Step, b: Step) =>
    spansOf(a).every((x) => spansOf(b).every((y) => !areDifferentCalls(x, y, ancestry)));
  const duplicates = new Map<Step, Step>();
  let running: Step[] = [];
  for (const step of [...spansByStep.keys()].sort((a, b) => a.startMs - b.startMs)) {
    running = running.filter(({ startMs, durationMs }) => startMs + durationMs + CLOCK_SLACK_MS >= step.startMs);
    for (const other of running.filter((earlier) => mayBeOneCall(earlier, step))) {
      const [better, worse] = betterFirst(other, step);
      if (worse.rebuilt) duplicates.set(worse, better);
    }
    running.push(step);
  }
  return duplicates;
}

/** A tie goes by the instrumentation's name, so that the same one stands for all of a session's calls. */
function betterFirst(a: Step, b: Step): [Step, Step] {
  const merits = ({ rebuilt, problem }: Step) => [
    !rebuilt,
    !problem && rebuilt?.tool?.hasResult !== false,
    !rebuilt?.caveat,
    rebuilt?.kept.input === true,
    rebuilt?.kept.system === true,
    rebuilt?.kept.tools === true,
  ];
  return ranked(reporterOf(a.span) < reporterOf(b.span) ? [a, b] : [b, a], merits) as [Step, Step];
}

function areDifferentCalls(a: ComparableSpan, b: ComparableSpan, ancestry: Ancestry): boolean {
  if (reporterOf(a.span) === reporterOf(b.span) || a.kind !== b.kind || a.failed !== b.failed) return true;
  if (a.callIds.length > 0 && b.callIds.length > 0 && !a.callIds.some((id) => b.callIds.includes(id))) return true;
  if (a.tool && b.tool) {
    const [first, second] = [a.tool.arguments, b.tool.arguments];
    const hasOtherInput = first !== undefined && second !== undefined && !isDeepStrictEqual(first, second);
    return a.tool.name !== b.tool.name || hasOtherInput;
  }
  if (differs(a, b, "text") || differs(a, b, "outputTokens")) return true;
  // A framework around a client may make up a response id, and word the history in its own way.
  const isNested = ancestry(a.span).includes(b.span) || ancestry(b.span).includes(a.span);
  return !isNested && (differs(a, b, "responseId") || differs(a, b, "historyKey"));
}
