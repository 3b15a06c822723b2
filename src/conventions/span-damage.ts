/** Finds out whether a span lost content to a limit in the telemetry pipeline. */
import type { StoredSpan } from "../../exporters/span.js";
import { parseJson } from "../base/json.js";
import { hasContentEvents } from "./readers/gen-ai-events.js";

const ALWAYS_JSON =
  /^(gen_ai\.(in|out)put\.messages|gen_ai\.event\.content|ai\.prompt\.messages|ai\.response\.toolCalls)$/;
const CONTENT =
  /^(gen_ai\.|llm\.|ai\.|langfuse\.observation\.|traceloop\.entity\.|mlflow\.span(In|Out)puts$|gcp\.vertex\.agent\.|(in|out)put\.value$|content$|message$)/;
const JSON_START = /^\s*(\{\s*"|\[\s*[{["])/;
const CUT_MARK = /(\.\.\.|\u2026)\s*[[(<]?truncated[^\n]{0,40}$/i;

export interface SpanDamage {
  /** What the span lost on its way, and the setting that would keep it. */
  problem?: string;
  /** The length of its longest piece of content, unless that is whole JSON. */
  longestText?: number;
  /** The length at which a value was surely cut. The same limit applied to the spans around this one. */
  limit?: number;
}

/** SDKs count the attributes that they drop, but cut long values without a trace, so a cut has to be inferred. */
export function damageOf(span: StoredSpan, hasLonger: LongerValueFinder): SpanDamage {
  const { attributes, events } = span.dropped ?? {};
  const lost = (what: string, setting: string) => ({ problem: `its span lost ${what} to a limit; raise ${setting}` });
  if (attributes) return lost(`${attributes} attributes`, "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT");
  if (events && hasContentEvents(span)) return lost(`${events} events`, "OTEL_SPAN_EVENT_COUNT_LIMIT");
  if (span.attributes["anthropic.content.truncated"] === true) {
    return { problem: "the Anthropic SDK cut its content; raise ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES" };
  }

  const texts = contentTexts(span);
  const longest = texts.reduce((most, [, text]) => Math.max(most, text.length), 0);
  let longestText: number | undefined;
  for (const [key, text] of texts) {
    // A limit cuts every value to one length, so a shorter value that is not JSON was never JSON.
    if (text.length < longest && !ALWAYS_JSON.test(key)) continue;
    const isJson = JSON_START.test(text);
    if (isJson && parseJson(text) !== undefined) continue;
    if (isJson && (ALWAYS_JSON.test(key) || !hasLonger(span, text.length))) {
      return { problem: cutProblem(key, text.length), limit: text.length };
    }
    if (text.length === longest) longestText = longest;
  }
  const marked = texts.find(([, text]) => CUT_MARK.test(text.slice(-80)));
  if (marked && marked[1].length === longest) return { problem: cutProblem(marked[0], longest) };
  const seemsCut = longestText && isUsualLimit(longestText) && !hasLonger(span, longestText);
  return seemsCut ? { problem: cutProblem("a value", longest) } : { longestText };
}

type LongerValueFinder = (span: StoredSpan, length: number) => boolean;

/** A longer value from the same instrumentation in the same process shows that there was no limit of that length. */
export function longerValueFinder(spans: readonly StoredSpan[]): LongerValueFinder {
  const sourceOf = ({ scope, resource }: StoredSpan) => JSON.stringify([scope.name, resource]);
  let longest: Map<string, number> | undefined;
  const measure = () => {
    const lengths = new Map<string, number>();
    for (const span of spans) {
      const source = sourceOf(span);
      // Log records have a limit of their own, so events are left out.
      for (const [, text] of contentTexts({ ...span, events: [] }))
        lengths.set(source, Math.max(lengths.get(source) ?? 0, text.length));
    }
    return lengths;
  };
  return (span, length) => {
    longest ??= measure();
    return (longest.get(sourceOf(span)) ?? 0) > length;
  };
}

export function cutProblem(what: string, length: number): string {
  const fix = "raise or unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT, and any limit in the pipeline";
  return `${what} in its span seems to have been cut at ${length} characters; ${fix}`;
}

/** Cut prose looks like whole prose. Refusing the rare text of just such a length costs less than serving half of one. */
function isUsualLimit(length: number): boolean {
  const offPowerOfTwo = Math.abs(length - 2 ** Math.round(Math.log2(length)));
  return length >= 1000 ? length % 1000 === 0 || offPowerOfTwo <= 4 : length === 256 || length === 512;
}

function contentTexts({ attributes, events = [] }: StoredSpan): [key: string, text: string][] {
  return [attributes, ...events.map((event) => event.attributes)].flatMap((holder) =>
    Object.keys(holder).flatMap((key): [string, string][] => {
      const value = CONTENT.test(key) ? holder[key] : undefined;
      return typeof value === "string" ? [[key, value]] : [];
    }),
  );
}
