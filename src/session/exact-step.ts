import { Attr, payloadLength } from "../../exporters/attributes.js";
import { type Body, bodyBytes, bodyText } from "../../exporters/body.js";
import { decodeContent } from "../../exporters/content-encoding.js";
import { attributeEquals, attributeLength } from "../../exporters/format/delta-values.js";
import { nanosToMillis, numberAttribute, StatusCode, type StoredSpan, stringAttribute } from "../../exporters/span.js";
import { RewindError } from "../base/errors.js";
import { asObject, asObjects, type JsonObject, parseJson } from "../base/json.js";
import { GenAi, readUsage } from "../conventions/gen-ai-attributes.js";
import type { ModelRequest } from "../providers/provider.js";
import { identifyCall } from "../providers/registry.js";
import type { Adjustment } from "../providers/settings.js";
import type { ApiRequest, WireApi } from "../providers/wire-api.js";
import { reportedRequest, reportedResponse } from "./reported-values.js";
import type { HeaderList, Outcome, Payload, Provenance, Rebuilt, Returns, Step } from "./step.js";
import { STEP_KINDS } from "./step-kinds.js";
import { TRAITS } from "./traits.js";

const OUTCOMES: Outcome[] = ["complete", "error", "cancelled", "aborted", "unfinished"];
const RETURNS: Returns[] = ["value", "promise", "iterable", "promised-iterable"];
const PROVENANCES: Provenance[] = ["live", "recorded", "edited", "stub"];
const WAS_CUT = "its payload was cut or dropped on the way, by a span limit or a pipeline";

/** Reads one of our own spans as a step, still unnumbered. A marker, or anyone else's span, gives nothing. */
export function readExactStep(span: StoredSpan, apis: readonly WireApi[]): Step | undefined {
  const text = (key: string) => stringAttribute(span, key);
  const number = (key: string) => numberAttribute(span, key);
  const kind = STEP_KINDS.find((known) => known === text(Attr.kind));
  if (!kind) return undefined;

  const payload = payloadOf(span);
  const api = apis.find(({ id }) => id === payload.http?.api);
  const edits = text(Attr.edits);
  const traits = text(Attr.traits)?.split(",");
  const adjustments = text(Attr.adjustments);
  const startMs = nanosToMillis(span.start);
  const step: Step = {
    step: -1,
    kind,
    name: text(Attr.name) ?? span.name,
    site: text(Attr.site),
    traits: traits && TRAITS.filter((known) => traits.includes(known)),
    provenance: PROVENANCES.find((known) => known === text(Attr.provenance)) ?? "live",
    outcome: OUTCOMES.find((known) => known === text(Attr.outcome)) ?? "complete",
    failure: span.status?.code === StatusCode.error ? (span.status.message ?? "error") : undefined,
    problem: wasCut(span) ? WAS_CUT : text(Attr.problem),
    startMs,
    durationMs: nanosToMillis(span.end) - startMs,
    span,
    track: text(Attr.track) ?? span.spanId,
    seq: number(Attr.seq) ?? 0,
    within: number(Attr.within),
    vendor: text(GenAi.provider),
    responseModel: text(GenAi.responseModel),
    usage: readUsage(span),
    edits: edits === undefined ? undefined : asObjects(parseJson(edits)),
    adjustments: adjustments === undefined ? undefined : asObjects(parseJson(adjustments)).map(adjustmentOf),
    forkPoint: number(Attr.forkPoint) === 1 || undefined,
    rebuilt: rebuiltOf(text(Attr.rebuilt)),
    api,
    payload,
    modelRequest: () => api?.parseRequest(apiRequestOf(payload.http, payload.requestBody())),
    modelResponse: () => (payload.head() ? api?.parseResponse(responseBytes(payload)) : undefined),
    // A model call that a host reported itself has values of any shape, and no API.
    ...(kind === "model" &&
      !payload.http && {
        modelRequest: () => reportedRequest(parseJson(payload.requestBody().data)),
        modelResponse: () => reportedResponse(parseJson(payload.responseBody().data)),
      }),
  };
  const read = () => withWholeStream(kind === "http" ? asModelCall(step, payload, apis) : step, payload);
  return unlessUndecodable(read) ?? step;
}

/** One body that cannot be decompressed must not hide the rest of a session. */
export function unlessUndecodable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RewindError) return undefined;
    throw error;
  }
}

function adjustmentOf({ path, change }: JsonObject): Adjustment {
  return { path: String(path), change: String(change) };
}

/** A call that was stored as plain HTTP is a model call if its API is known now, or the agent's same call would not match it. */
function asModelCall(step: Step, payload: Payload, apis: readonly WireApi[]): Step {
  const { http } = payload;
  const url = URL.parse(http?.url ?? "");
  if (!http || !url || !apis.some((api) => api.match(http.method, url))) return step;
  const request = () => apiRequestOf(http, payload.requestBody());
  const { api, vendor, model = step.name } = identifyCall(http.method, url, request().body, apis) ?? {};
  if (!api) return step;
  const modelResponse = () => (payload.head() ? api.parseResponse(responseBytes(payload)) : undefined);
  const { model: responseModel, usage = {} } = modelResponse() ?? {};
  const modelRequest = () => api.parseRequest(request());
  return { ...step, kind: api.kind, name: model, api, vendor, responseModel, usage, modelRequest, modelResponse };
}

/** Many clients stop at a stream's last event, and cancel it or leave it open. */
function withWholeStream(step: Step, payload: Payload): Step {
  const { outcome, api } = step;
  const isWhole =
    outcome !== "complete" && outcome !== "error" && payload.head() && api?.isWhole?.(responseBytes(payload));
  return isWhole ? { ...step, outcome: "complete", leftOpen: outcome } : step;
}

export function wasCut(span: StoredSpan): boolean {
  return payloadLength(span.attributes, (key) => attributeLength(span, key)) !== numberAttribute(span, Attr.length);
}

export function apiRequestOf(http: { method: string; url: string } | undefined, body: Body): ApiRequest {
  return { method: http?.method ?? "POST", url: http?.url ?? "", body: bodyText(body) };
}

/** The request of an edited step as the agent made it. */
export function originalRequestOf({ payload, api }: Step): ModelRequest | undefined {
  const { http, originalBody } = payload ?? {};
  if (!http || !originalBody) return undefined;
  return api?.parseRequest(apiRequestOf({ ...http, url: http.originalUrl ?? http.url }, originalBody()));
}

/** The response without its content encoding: node:http responses are stored as they came, which may be compressed. */
export function responseBytes(payload: Pick<Payload, "head" | "responseBody">): Buffer {
  const encoding = headerValue(payload.head()?.headers ?? [], "content-encoding");
  const bytes = bodyBytes(payload.responseBody());
  return encoding ? decodeContent(bytes, encoding) : bytes;
}

export function headerValue(headers: HeaderList, name: string): string | undefined {
  return headers.find(([key]) => key.toLowerCase() === name)?.[1];
}

function payloadOf(span: StoredSpan): Payload {
  const text = (key: string) => stringAttribute(span, key);
  const encodingOf = (key: string) => (text(key) === "base64" ? "base64" : "utf8");
  const body = (data: string, encoding: string): Body => ({ data: text(data) ?? "", encoding: encodingOf(encoding) });
  const method = text(Attr.method);
  const target = { url: text(Attr.url) ?? "", api: text(Attr.api), originalUrl: text(Attr.originalUrl) };
  const status = numberAttribute(span, Attr.status);
  return {
    http: method === undefined ? undefined : { method, ...target },
    returns: RETURNS.find((known) => known === text(Attr.returns)) ?? "promise",
    hasRequestBody: ({ data, encoding }) =>
      encoding === encodingOf(Attr.requestEncoding) &&
      (data === "" ? attributeLength(span, Attr.requestBody) === 0 : attributeEquals(span, Attr.requestBody, data)),
    requestLength: () => attributeLength(span, Attr.requestBody),
    requestHeaders: () => headerList(text(Attr.requestHeaders)),
    requestBody: () => body(Attr.requestBody, Attr.requestEncoding),
    originalBody:
      attributeLength(span, Attr.originalBody) > 0 ? () => body(Attr.originalBody, Attr.requestEncoding) : undefined,
    head: () => {
      if (status === undefined) return undefined;
      const headers = headerList(text(Attr.responseHeaders));
      return { status, statusText: text(Attr.statusText) ?? "", headers, url: text(Attr.responseUrl) };
    },
    responseBody: () => body(Attr.responseBody, Attr.responseEncoding),
    chunks: () => text(Attr.chunks)?.split(",").map(Number) ?? [],
    error: () => text(Attr.error),
  };
}

function headerList(json = "[]"): HeaderList {
  const pairs = parseJson(json);
  return Array.isArray(pairs) ? pairs.filter(Array.isArray).map(([name, value]) => [String(name), String(value)]) : [];
}

function rebuiltOf(json: string | undefined): Rebuilt | undefined {
  if (json === undefined) return undefined;
  const stored = asObject(parseJson(json));
  const { input, system, tools } = asObject(stored.kept);
  return { ...stored, kept: { input: input === true, system: system === true, tools: tools === true } } as Rebuilt;
}
