import { type Body, bodyBytes } from "../../../exporters/body.js";
import { sharedEnds } from "../../../exporters/format/delta.js";
import { firstDifference, formatPath, type JsonDifference, parseExactJson } from "../../base/json-difference.js";
import type { WireApi } from "../../providers/wire-api.js";
import { headerValue, originalRequestOf } from "../../session/exact-step.js";
import { describeCall, type HeaderList, type Payload, type Step } from "../../session/step.js";
import type { Call } from "../call.js";
import type { DriftDetail, IgnoreHint, ShownDifference } from "../drift.js";
import { RebuiltSteps } from "../rebuilt/rebuilt-steps.js";
import { endpointOf } from "./endpoint.js";
import { Ignore, type MatchRules } from "./ignore.js";

/** How many of the steps that are due are weighed when naming the one that a drifted call was meant to be. */
const NEAREST_AMONG = 16;

interface Candidate {
  step: Step;
  /** The endpoint of an HTTP call; else its kind and name. */
  target: string;
  /** For a step that a fork edited: the same, with the request as the agent made it. */
  original?: Candidate;
}

type Addressed = Pick<Call, "kind" | "name"> & { http?: { method: string; url: string } };

/** The steps of a track that have not been served yet. Equal requests are served in the order they began, each once. */
export class Matcher {
  private readonly candidates: Set<Candidate>;
  private readonly ignore: Ignore;
  private readonly rebuilt: RebuiltSteps;
  private readonly comparables = new WeakMap<Call, unknown>();

  constructor(
    steps: Step[],
    ignore?: MatchRules,
    sentOnly = false,
    /** Applies the run's redaction rules, which may include some that were added after a request was stored. */
    private readonly redact = (body: Body) => body,
  ) {
    this.ignore = new Ignore(ignore);
    this.rebuilt = new RebuiltSteps(this.ignore);
    const candidateOf = (step: Step) => {
      const http = step.payload?.http;
      // Third-party spans do not say which API a call used, so any call of that kind may be the one.
      if (step.rebuilt && !step.rebuilt.tool) return { step, target: step.kind };
      return { step, target: this.targetOf({ ...step, http }, step.api) };
    };
    const withOriginal = (step: Step) => {
      const original = sentOnly ? undefined : beforeEdit(step);
      return { ...candidateOf(step), original: original && candidateOf(original) };
    };
    this.candidates = new Set(steps.map(withOriginal));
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

  /** Takes steps out without serving them. */
  drop(matches: (step: Step) => boolean): void {
    for (const candidate of this.candidates) if (matches(candidate.step)) this.candidates.delete(candidate);
  }

  /** Why `take` found nothing: the likeliest step, and how the call differs from it. Nothing when no step is left. */
  explainMiss(call: Call): DriftDetail | undefined {
    const fits = this.fitting(call);
    // A tool that only third-party spans know may be one that replay never sees called.
    const due = [...this.candidates]
      .filter((candidate) => fits(candidate) || !candidate.step.rebuilt?.tool)
      .slice(0, NEAREST_AMONG);
    const likeness = ({ step }: Candidate) => sharedEnds(step.payload?.requestBody().data ?? "", call.body.data) >> 5;
    const alike = due.filter(fits).map((candidate) => ({ candidate, score: likeness(candidate) }));
    const nearest = alike.sort((a, b) => b.score - a.score)[0]?.candidate ?? due[0];
    if (!nearest) return undefined;

    const { step, target } = nearest;
    const expected = describeCall(step);
    if (step.problem) return { reason: "unservable", step: step.step, expected, problem: step.problem };
    const difference = fits(nearest) ? this.difference(step, call) : undefined;
    const moved = call.http &&
      step.payload?.http && { path: [], expected: target, actual: this.targetOf(call, call.model?.api) };
    const shown = difference ? showDifference(difference) : moved && showDifference(moved, "the URL");
    return { reason: "mismatch", step: step.step, expected, actual: describeCall(call), difference: shown };
  }

  private match(call: Call): { candidate: Candidate; step: Step } | undefined {
    const fits = this.fitting(call);
    const withBytes = (body: Body) => {
      const hasSameBytes = (one?: Candidate) => one && fits(one) && one.step.payload?.hasRequestBody(body);
      return this.find((one) => hasSameBytes(one) || hasSameBytes(one.original));
    };
    const isEqual = (one?: Candidate) => one && fits(one) && !this.difference(one.step, call);
    // Parsing costs about a hundred times more than comparing bytes, so it waits for a miss.
    const candidate =
      withBytes(call.body) ??
      withBytes(this.withRecordedRoots(call.body)) ??
      this.find((one) => isEqual(one) || isEqual(one.original));
    if (!candidate) return undefined;
    const matchedOriginal = candidate.original && !isEqual(candidate);
    const step = candidate.step.rebuilt ? this.rebuilt.answer(candidate.step, call) : candidate.step;
    return { candidate, step: matchedOriginal ? { ...step, matchedOriginal } : step };
  }

  private find(matches: (candidate: Candidate) => boolean | undefined): Candidate | undefined {
    for (const candidate of this.candidates) if (matches(candidate)) return candidate;
    return undefined;
  }

  private fitting(call: Call): (candidate: Candidate) => boolean {
    const target = this.targetOf(call, call.model?.api);
    const kind = call.model && call.http?.method === "POST" ? call.kind : undefined;
    return (candidate) => candidate.target === target || candidate.target === kind;
  }

  private targetOf({ kind, name, http }: Addressed, api?: WireApi): string {
    if (!http) return `${kind} ${this.ignore.withRecordedRoots(name)}`;
    const endpoint = endpointOf(http.method, http.url, api).replace(/\?.*/, (query) => query.replace(/%2F/gi, "/"));
    return this.ignore.mask(this.ignore.withRecordedRoots(endpoint));
  }

  private withRecordedRoots(body: Body): Body {
    return body.encoding === "utf8" ? { ...body, data: this.ignore.withRecordedRoots(body.data) } : body;
  }

  private difference(step: Step, call: Call): JsonDifference | undefined {
    const { payload } = step;
    if (!payload || step.rebuilt) return this.rebuilt.difference(step, call);
    if (!this.comparables.has(call))
      this.comparables.set(call, comparable(this.withRecordedRoots(call.body), call.http?.headers ?? []));
    const expected = comparable(this.withRecordedRoots(this.redact(payload.requestBody())), payload.requestHeaders());
    return firstDifference(expected, this.comparables.get(call), (difference) => this.ignore.tolerates(difference));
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

/** How many characters a drift report shows before and after the first one that differs. */
const BEFORE = 80;
const AFTER = 400;

/** Prompts run to megabytes, so only the text around the first change is kept. */
function showDifference(difference: JsonDifference, path = formatPath(difference.path)): ShownDifference {
  const bothText = typeof difference.expected === "string" && typeof difference.actual === "string";
  const asText = (value: unknown) => (bothText ? String(value) : asJson(value));
  const [expected, actual] = [difference.expected, difference.actual].map(asText);
  let same = 0;
  while (expected !== undefined && same < expected.length && expected[same] === actual?.[same]) same++;
  return { path, expected: around(expected, same), actual: around(actual, same), hint: ignoreHint(difference) };
}

function asJson(value: unknown): string | undefined {
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));
}

function around(text: string | undefined, at: number): string | undefined {
  if (text === undefined) return undefined;
  const start = Math.max(0, at - BEFORE);
  const end = at + AFTER;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`.toWellFormed();
}

const hex = (length: string) => `[0-9a-fA-F]{${length}}`;

/** Narrowest first. */
const VOLATILE = [
  { looksLike: "a time", pattern: "\\d{4}-\\d\\d-\\d\\d[T ][\\d:.]+Z?" },
  { looksLike: "a date", pattern: "\\d{4}-\\d\\d-\\d\\d" },
  { looksLike: "a time", pattern: "\\b\\d\\d?:\\d\\d(:\\d\\d)?\\b" },
  { looksLike: "a time", pattern: "\\b1\\d{9}(\\d{3}){0,3}\\b" },
  { looksLike: "an id", pattern: `${hex("8")}(-${hex("4")}){3}-${hex("12")}` },
  { looksLike: "an id", pattern: `(?<![0-9A-Za-z])${hex("8,")}\\b` },
  { looksLike: "an id", pattern: "\\b(?=[\\w-]*\\d)[\\w-]{16,}" },
];

/** When the two sides differ only in what looks like times or ids, the way to leave that out. */
function ignoreHint(difference: JsonDifference): IgnoreHint | undefined {
  const pairs = VOLATILE.flatMap((a, index) =>
    VOLATILE.slice(index + 1).map((b) => ({ looksLike: "a time or an id", pattern: `${a.pattern}|${b.pattern}` })),
  );
  const ignoring = (pattern: string) => new Ignore({ patterns: [pattern] });
  const found = [...VOLATILE, ...pairs].find(({ pattern }) => ignoring(pattern).tolerates(difference));
  if (!found) return undefined;
  const wholeValue = ignoring(found.pattern).mask(String(difference.actual)) === "";
  return wholeValue && difference.path.length > 0
    ? { looksLike: found.looksLike, option: "ignore", value: formatPath(difference.path) }
    : { looksLike: found.looksLike, option: "ignorePattern", value: found.pattern };
}
