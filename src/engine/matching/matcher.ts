import { Attr } from "../../../exporters/attributes.js";
import { type Body, bodyBytes } from "../../../exporters/body.js";
import { decodedBody } from "../../../exporters/content-encoding.js";
import { sharedEnds } from "../../../exporters/format/delta.js";
import { attributeLength } from "../../../exporters/format/delta-values.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import type { Assumptions, SameValues } from "../../../exporters/redaction/same-values.js";
import { definedFields, isObject } from "../../base/json.js";
import { firstDifference, type JsonDifference, parseExactJson } from "../../base/json-difference.js";
import type { WireApi } from "../../providers/wire-api.js";
import { headerValue, originalRequestOf } from "../../session/exact-step.js";
import { describeCall, type HeaderList, type Payload, type Step } from "../../session/step.js";
import { hasTrait } from "../../session/traits.js";
import type { Call } from "../call.js";
import type { DriftDetail } from "../drift.js";
import { RebuiltSteps } from "../rebuilt/rebuilt-steps.js";
import { ByBody } from "./by-body.js";
import { endpointOf } from "./endpoint.js";
import { type HeaderDifference, headerDifferences } from "./headers.js";
import { Ignore, type MatchRules } from "./ignore.js";
import { showDifference, showHeaderDifference } from "./show-difference.js";

/** How many of the steps that are due are weighed when naming the one that a drifted call was meant to be. */
const NEAREST_AMONG = 16;

/** A framework labels what it saves with these. They come from counters that all the turns of a server share. */
const IDS_AND_TIMES = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\d{4}-\d\d-\d\dT[\d:.]+Z/;
/** A request of MCP's carries its trace in its body. */
const TRACING = ["traceparent", "tracestate", "baggage"].map((name) => `$.params._meta.${name}`);

interface Candidate {
  step: Step;
  /** The endpoint of an HTTP call; else its kind and name. */
  target: string;
  /** For a step that a fork edited: the same, with the request as the agent made it. */
  original?: Candidate;
}

/** `changed` names the headers that differ and do not count. */
type Found = { candidate: Candidate; assumed: Assumptions; changed: string[]; doubts: number };

type Addressed = Pick<Call, "kind" | "name"> & { http?: { method: string; url: string } };

/** The steps of a track that have not been served yet. Equal requests are served in the order they began, each once. */
export class Matcher {
  private readonly candidates: Set<Candidate>;
  private readonly byBody: ByBody<Candidate>;
  private readonly ignore: Ignore;
  private readonly hidden: SameValues;
  private readonly rebuilt: RebuiltSteps;
  private readonly comparables = new WeakMap<Call, unknown>();

  constructor(
    steps: Step[],
    ignore?: MatchRules,
    sentOnly = false,
    /** It has the run's rules, which may hide more than those by which a request was stored. */
    private readonly redactor = new Redactor(),
  ) {
    this.hidden = ignore?.hidden ?? redactor.comparison();
    this.ignore = new Ignore({ ...ignore, hidden: this.hidden });
    this.rebuilt = new RebuiltSteps(this.ignore);
    const candidateOf = (step: Step) => {
      const stored = step.payload?.http;
      const http = stored && { ...stored, url: redactor.url(stored.url) };
      // Third-party spans do not say which API a call used, so any call of that kind may be the one.
      if (step.rebuilt && !step.rebuilt.tool) return { step, target: step.kind };
      return { step, target: this.targetOf({ ...step, http }, step.api) };
    };
    const withOriginal = (step: Step) => {
      const original = sentOnly ? undefined : beforeEdit(step);
      return { ...candidateOf(step), original: original && candidateOf(original) };
    };
    this.candidates = new Set(steps.map(withOriginal));
    const bodiesOf = (item: Candidate) =>
      [item.step.payload, item.original?.step.payload].flatMap((payload) => (payload ? { item, payload } : []));
    this.byBody = new ByBody([...this.candidates].flatMap(bodiesOf), this.candidates);
  }

  get unused(): Step[] {
    return [...this.candidates].map(({ step }) => step);
  }

  /** The step that answers `call`, with a payload. */
  take(call: Call): Step | undefined {
    const found = this.match(call);
    if (found) this.candidates.delete(found.candidate);
    return found?.step;
  }

  /** The same, leaving the step to be served again. */
  peek(call: Call): Step | undefined {
    return this.match(call)?.step;
  }

  /** Whether the next step of this size has exactly this request body. */
  expectsBody(body: Body): boolean {
    const [next] = this.byBody.get(body);
    return next?.step.payload?.hasRequestBody(body) === true;
  }

  /** Takes steps out without serving them. */
  drop(matches: (step: Step) => boolean): void {
    for (const candidate of this.candidates) if (matches(candidate.step)) this.candidates.delete(candidate);
  }

  /**
   * Why `take` found nothing: the next step that the call could have been, and how it differs from that. Of steps that
   * were in flight together any may come next, so the likeliest of those is taken. Nothing when no step is left.
   */
  explainMiss(call: Call): DriftDetail | undefined {
    const fits = this.fitting(call);
    // A tool that only third-party spans know may be one that replay never sees called.
    const due = [...this.candidates]
      .filter((candidate) => fits(candidate) || !candidate.step.rebuilt?.tool)
      .slice(0, NEAREST_AMONG);
    const likeness = ({ step }: Candidate) => sharedEnds(step.payload?.requestBody().data ?? "", call.body.data) >> 5;
    const alike = due.filter(fits).map((candidate) => ({ candidate, score: likeness(candidate) }));
    const first = alike[0]?.candidate.step;
    const mayBeNext = ({ step }: Candidate) =>
      step === first || (first && step.startMs < first.startMs + first.durationMs);
    const ranked = alike.sort((a, b) => b.score - a.score).map(({ candidate }) => candidate);
    const nearest = ranked.find(mayBeNext) ?? due[0];
    if (!nearest) return undefined;

    const { step, target } = nearest;
    const expected = describeCall(step);
    if (step.problem) return { reason: "unservable", step: step.step, expected, problem: step.problem };
    const difference = fits(nearest) ? this.difference(step, call) : undefined;
    const moved = call.http &&
      step.payload?.http && { path: [], expected: target, actual: this.targetOf(call, call.model?.api) };
    const header = fits(nearest) ? this.headerDifferences(step, call).find(({ counts }) => counts) : undefined;
    const outsideBody = header ? showHeaderDifference(header) : moved && showDifference(moved, "the URL");
    const shown = difference ? showDifference(difference) : outsideBody;
    const other = (one?: Candidate) =>
      one && one !== nearest ? { step: one.step.step, call: describeCall(one.step) } : undefined;
    const others = definedFields({ next: other(due[0]), similar: other(ranked[0]) });
    return { reason: "mismatch", step: step.step, expected, actual: describeCall(call), difference: shown, ...others };
  }

  private match(call: Call): { candidate: Candidate; step: Step } | undefined {
    const fits = this.fitting(call);
    const answers = (hasBody: (step: Step) => boolean | undefined) => (one?: Candidate) =>
      !!one && fits(one) && !!hasBody(one.step) && !this.headerDifferences(one.step, call).some(({ counts }) => counts);
    const withBytes = (body: Body) =>
      this.find(
        call,
        this.byBody.get(body),
        answers(({ payload }) => payload?.hasRequestBody(body)),
      );
    const isEqual = answers((step) => !this.difference(step, call));
    // Parsing costs about a hundred times more than comparing bytes, so it waits for a miss.
    const found =
      withBytes(call.body) ?? withBytes(this.withRecordedRoots(call.body)) ?? this.find(call, this.candidates, isEqual);
    if (!found) return undefined;
    const { candidate, assumed, changed } = found;
    this.hidden.keep(assumed);
    const matchedOriginal = candidate.original && !isEqual(candidate);
    const step = candidate.step.rebuilt ? this.rebuilt.answer(candidate.step, call) : candidate.step;
    const isPlain = !matchedOriginal && changed.length === 0;
    return { candidate, step: isPlain ? step : { ...step, matchedOriginal, changedHeaders: changed } };
  }

  /** The first that answers the call, unless a later one does so with no guess about a hidden value, or no changed header. */
  private find(call: Call, among: Iterable<Candidate>, answers: (candidate?: Candidate) => boolean): Found | undefined {
    const weigh = (candidate: Candidate): Found | undefined => {
      const assumed = this.hidden.attempt(() => answers(candidate) || answers(candidate.original));
      const changed = assumed ? this.headerDifferences(candidate.step, call).map(({ name }) => name) : [];
      return assumed && { candidate, assumed, changed, doubts: assumed.guesses.length + changed.length };
    };
    const better = (best?: Found, other?: Found) => (other && other.doubts < (best?.doubts ?? Infinity) ? other : best);
    let best: Found | undefined;
    for (const candidate of among) {
      const found = weigh(candidate);
      best = better(best, found);
      if (best?.doubts === 0) return best;
      const body = found?.assumed.guesses.length === 0 && candidate.step.payload?.requestBody();
      if (!body) continue;
      // Only a step with the very same body can be better for its headers.
      const twins = [...this.byBody.get(body)].filter(({ step }) => step.payload?.hasRequestBody(body));
      return twins.map(weigh).reduce(better, best);
    }
    return best;
  }

  private fitting(call: Call): (candidate: Candidate) => boolean {
    const target = this.targetOf(call, call.model?.api);
    const kind = call.model && call.http?.method === "POST" ? call.kind : undefined;
    return (candidate) => candidate.target === kind || this.hidden.agree(candidate.target, target);
  }

  private headerDifferences({ payload, rebuilt }: Step, { http, model }: Call): HeaderDifference[] {
    if (!payload || rebuilt || !http) return [];
    const stored = payload.requestHeaders();
    if (JSON.stringify(stored) === JSON.stringify(http.headers)) return [];
    const recorded = this.redactor.headers(stored);
    return headerDifferences([recorded, http.headers], model !== undefined, this.ignore, this.redactor.names);
  }

  private targetOf({ kind, name, http }: Addressed, api?: WireApi): string {
    // A command's name is only the start of its body.
    if (!http) return kind === "process" ? kind : `${kind} ${name}`;
    const endpoint = endpointOf(http.method, http.url, api).replace(/\?.*/, (query) => query.replace(/%2F/gi, "/"));
    return this.ignore.mask(this.ignore.withRecordedRoots(endpoint));
  }

  private withRecordedRoots(body: Body): Body {
    return body.encoding === "utf8" ? { ...body, data: this.ignore.withRecordedRoots(body.data) } : body;
  }

  private difference(step: Step, call: Call): JsonDifference | undefined {
    const { payload } = step;
    if (!payload || step.rebuilt) return this.rebuilt.difference(step, call);
    const formOf = (body: Body, headers: HeaderList) => {
      const value = comparable(this.withRecordedRoots(body), headers);
      return step.api?.canonical && isObject(value) ? step.api.canonical(value) : value;
    };
    if (!this.comparables.has(call)) this.comparables.set(call, formOf(call.body, call.http?.headers ?? []));
    const headers = payload.requestHeaders();
    // Format 1 kept a compressed request as it was sent.
    const stored =
      decodedBody(payload.requestBody(), headerValue(headers, "content-encoding")) ?? payload.requestBody();
    const expected = formOf(this.redactor.body(stored), headers);
    const isSaved = hasTrait(step, "memory") && hasTrait(step, "write");
    const varying = new Ignore({
      paths: step.api ? step.api.varyingPaths : TRACING,
      patterns: isSaved ? [IDS_AND_TIMES] : [],
    });
    const tolerates = (difference: JsonDifference) =>
      this.ignore.tolerates(difference) || varying.tolerates(difference);
    return firstDifference(expected, this.comparables.get(call), tolerates);
  }
}

/** An edited step as it would be with the request that the agent made. Nothing for any other step. */
function beforeEdit(step: Step): Step | undefined {
  const { payload } = step;
  if (!payload?.originalBody) return undefined;
  const { http, originalBody } = payload;
  const asMade: Payload = {
    ...payload,
    http: http && { ...http, url: http.originalUrl ?? http.url },
    requestBody: originalBody,
    requestLength: () => attributeLength(step.span, Attr.originalBody),
    hasRequestBody: ({ data }) => data === originalBody().data,
  };
  return { ...step, payload: asMade, modelRequest: () => originalRequestOf(step) };
}

/** A body in the form in which it is compared: parsed when it is JSON, and with no trace of a multipart boundary. */
function comparable(body: Body, headers: HeaderList): unknown {
  const boundary = /^multipart\/.*\bboundary="?([^";\s]+)/i.exec(headerValue(headers, "content-type") ?? "")?.[1];
  const text = body.encoding === "utf8" ? body.data : bodyBytes(body).toString("latin1");
  if (boundary) return { [`multipart (${body.encoding})`]: text.split(`--${boundary}`).slice(1, -1) };
  if (body.encoding === "base64") return { "binary (base64)": body.data };
  const parsed = parseExactJson(text);
  // A JSON string must not equal the same text without its quotes.
  return typeof parsed === "object" ? parsed : text;
}
