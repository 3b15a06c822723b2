/** The span attributes of a call: the standard ones for any backend, and ours for replay. */
import { Attr } from "../../exporters/attributes.js";
import { type Body, EMPTY_BODY } from "../../exporters/body.js";
import { GenAi, usageAttributes } from "../conventions/gen-ai-attributes.js";
import { modelContent, toolContent } from "../conventions/gen-ai-content.js";
import type { ModelResponse } from "../providers/provider.js";
import { flawOf, type WireApi } from "../providers/wire-api.js";
import { apiRequestOf, responseBytes } from "../session/exact-step.js";
import type { Outcome, ResponseHead } from "../session/step.js";
import type { Call, CallResult } from "./call.js";

export type SpanAttributes = Record<string, string | number | boolean | string[] | undefined>;

export function spanName({ kind, name, http, model }: Call): string {
  if (model) return [operationOf(model.api, http), model.requested].filter(Boolean).join(" ");
  if (kind === "model") return `chat ${name}`;
  if (kind === "tool") return `execute_tool ${name}`;
  return http ? http.method : `${kind} ${name}`;
}

/** The standard attributes, which any backend understands. Samplers see these, so they hold no payload. */
export function standardAttributes({ kind, name, http, model }: Call): SpanAttributes {
  if (kind === "tool") return { [GenAi.operation]: "execute_tool", [GenAi.toolName]: name };
  if (!http) return {};
  const address = URL.canParse(http.url) ? serverAttributes(new URL(http.url)) : {};
  if (!model) return { ...address, "http.request.method": http.method, "url.full": http.url };
  return {
    [GenAi.operation]: operationOf(model.api, http),
    [GenAi.provider]: model.vendor,
    [GenAi.requestModel]: model.requested,
    ...address,
  };
}

/** A GET only fetches an answer that was made earlier, so a backend must not count it as one more inference. */
function operationOf(api: WireApi, http: Call["http"]): string {
  return http?.method === "GET" ? "fetch_response" : api.operation;
}

function serverAttributes({ hostname, port, protocol }: URL): SpanAttributes {
  return {
    // A URL has brackets around an IPv6 address.
    "server.address": hostname.replace(/^\[|\]$/g, ""),
    "server.port": Number(port) || (protocol === "https:" ? 443 : 80),
  };
}

/** What a finished call adds to its span, and why it failed if it did. */
export function resultAttributes(call: Call, result: CallResult, withContent = false) {
  const { head, body = EMPTY_BODY, error } = result;
  const response = head && call.model && responseOf(call.model.api, head, body, result.outcome);
  if (response) response.usage = call.usage?.() ?? response.usage;
  const request = () => call.model?.api.parseRequest(apiRequestOf(call.http, call.body));
  const badStatus = head && head.status >= 400 ? String(head.status) : undefined;
  const attributes: SpanAttributes = {
    ...(response && responseAttributes(response, result)),
    "http.response.status_code": call.model ? undefined : head?.status,
    "error.type": error?.type ?? badStatus ?? (response?.error && (response.error.type ?? "_OTHER")),
    ...replayAttributes(call, result),
    ...(withContent && call.kind === "model" && modelContent(request(), response)),
    ...(withContent && call.kind === "tool" && toolContent(call.body.data, body.data)),
  };
  const reported = [badStatus, response?.error?.message ?? (badStatus && head?.statusText)].filter(Boolean).join(" ");
  return { attributes, failure: error ? `${error.type}: ${error.message}` : reported || undefined };
}

/** A success that holds no whole answer is read as the provider's error. */
function responseOf(api: WireApi, head: ResponseHead, body: Body, outcome: Outcome): ModelResponse {
  const bytes = responseBytes({ head: () => head, responseBody: () => body });
  const response = api.parseResponse(bytes);
  const flaw = outcome === "complete" && head.status < 300 ? flawOf(api, bytes, response) : undefined;
  return { ...response, error: flaw === undefined ? response.error : { type: "invalid_response", message: flaw } };
}

function responseAttributes({ id, model, messages, usage }: ModelResponse, { outcome }: CallResult): SpanAttributes {
  // Reasons go by position, and the conventions ask for `error` where one was due and never came.
  const areDue = outcome !== "complete" || messages.some((message) => message.finish_reason);
  const reasons = areDue ? messages.map((message) => message.finish_reason ?? "error") : [];
  return {
    [GenAi.responseId]: id,
    [GenAi.responseModel]: model,
    [GenAi.finishReasons]: reasons.length > 0 ? reasons : undefined,
    ...usageAttributes(usage),
  };
}

/** Defaults are left out, which keeps lines short. */
function replayAttributes(call: Call, result: CallResult): SpanAttributes {
  const { outcome, returns, head, body, chunks, error, problem = call.problem } = result;
  return {
    [Attr.name]: call.name,
    [Attr.site]: call.site,
    [Attr.traits]: call.traits?.join() || undefined,
    [Attr.outcome]: outcome === "complete" ? undefined : outcome,
    [Attr.returns]: returns === "promise" ? undefined : returns,
    [Attr.problem]: problem,
    [Attr.api]: call.model?.api.id,
    [Attr.method]: call.http?.method,
    [Attr.url]: call.http?.url,
    [Attr.originalUrl]: call.http?.originalUrl,
    [Attr.requestHeaders]: call.http && JSON.stringify(call.http.headers),
    [Attr.requestBody]: call.body.data || undefined,
    [Attr.originalBody]: call.original?.data,
    [Attr.edits]: call.edits && JSON.stringify(call.edits),
    [Attr.adjustments]: call.adjustments?.length ? JSON.stringify(call.adjustments) : undefined,
    [Attr.forkPoint]: call.forkPoint ? 1 : undefined,
    [Attr.rebuilt]: call.rebuilt && JSON.stringify(call.rebuilt),
    [Attr.requestEncoding]: call.body.encoding === "base64" ? "base64" : undefined,
    [Attr.status]: head?.status,
    [Attr.statusText]: head?.statusText || undefined,
    [Attr.responseUrl]: head?.url,
    [Attr.responseHeaders]: head && JSON.stringify(head.headers),
    [Attr.responseBody]: body?.data || undefined,
    [Attr.responseEncoding]: body?.encoding === "base64" ? "base64" : undefined,
    [Attr.chunks]: chunks?.join(",") || undefined,
    [Attr.error]: error?.json,
  };
}
