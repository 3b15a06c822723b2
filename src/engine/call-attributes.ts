import { Attr } from "../../exporters/attributes.js";
import { EMPTY_BODY } from "../../exporters/body.js";
import { GenAi } from "../conventions/gen-ai-attributes.js";
import { modelContent, toolContent } from "../conventions/gen-ai-content.js";
import type { ModelResponse } from "../providers/provider.js";
import { responseText } from "../session/exact-step.js";
import type { Call, CallResult } from "./call.js";

export type SpanAttributes = Record<string, string | number | string[] | undefined>;

export function spanName({ kind, name, http, model }: Call): string {
  if (model) return model.requested ? `${model.provider.operation} ${model.requested}` : model.provider.operation;
  if (kind === "tool") return `execute_tool ${name}`;
  return http ? http.method : `${kind} ${name}`;
}

/** The standard attributes, which any backend understands. Samplers see these, so they hold no payload. */
export function standardAttributes({ kind, name, http, model }: Call): SpanAttributes {
  if (kind === "tool") return { [GenAi.operation]: "execute_tool", [GenAi.toolName]: name };
  if (!http) return {};
  const address = { "server.address": URL.canParse(http.url) ? new URL(http.url).hostname : undefined };
  if (!model) return { ...address, "http.request.method": http.method, "url.full": http.url };
  return {
    [GenAi.operation]: model.provider.operation,
    [GenAi.provider]: model.vendor,
    [GenAi.requestModel]: model.requested,
    ...address,
  };
}

/** What a finished call adds to its span, and why it failed if it did. */
export function resultAttributes(
  call: Call,
  result: CallResult,
  content = false,
): { attributes: SpanAttributes; failure?: string } {
  const { head, body = EMPTY_BODY, error } = result;
  const response =
    head && call.model?.provider.parseResponse(responseText({ head: () => head, responseBody: () => body }));
  const badStatus = head && head.status >= 400 ? String(head.status) : undefined;
  const attributes = {
    ...(response && responseAttributes(response)),
    "http.response.status_code": call.model ? undefined : head?.status,
    "error.type": error?.type ?? badStatus ?? (response?.error && (response.error.type ?? "_OTHER")),
    ...replayAttributes(call, result),
    ...(content && call.kind === "model" && modelContent(call.model?.provider.parseRequest(call.body.data), response)),
    ...(content && call.kind === "tool" && toolContent(call.body.data, body.data)),
  };
  const reported = [badStatus, response?.error?.message ?? (badStatus && head?.statusText)].filter(Boolean).join(" ");
  return { attributes, failure: error ? `${error.type}: ${error.message}` : reported || undefined };
}

function responseAttributes({ id, model, messages, usage }: ModelResponse): SpanAttributes {
  const reasons = messages.flatMap((message) => message.finish_reason ?? []);
  return {
    [GenAi.responseId]: id,
    [GenAi.responseModel]: model,
    [GenAi.finishReasons]: reasons.length > 0 ? reasons : undefined,
    [GenAi.inputTokens]: usage.inputTokens,
    [GenAi.outputTokens]: usage.outputTokens,
    [GenAi.cacheReadTokens]: usage.cacheReadTokens,
    [GenAi.cacheWriteTokens]: usage.cacheWriteTokens,
    [GenAi.reasoningTokens]: usage.reasoningTokens,
  };
}

/** Defaults are left out, which keeps lines short. */
function replayAttributes(
  call: Call,
  { outcome, returns, head, body, chunks, error, problem }: CallResult,
): SpanAttributes {
  return {
    [Attr.name]: call.name,
    [Attr.site]: call.site,
    [Attr.outcome]: outcome === "complete" ? undefined : outcome,
    [Attr.returns]: returns === "promise" ? undefined : returns,
    [Attr.problem]: problem,
    [Attr.api]: call.model?.provider.api,
    [Attr.method]: call.http?.method,
    [Attr.url]: call.http?.url,
    [Attr.requestHeaders]: call.http && JSON.stringify(call.http.headers),
    [Attr.requestBody]: call.body.data || undefined,
    [Attr.originalBody]: call.original?.data,
    [Attr.edits]: call.edits && JSON.stringify(call.edits),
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
