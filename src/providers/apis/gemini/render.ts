import { isObject, type JsonObject } from "../../../base/json.js";
import { reasonToRender } from "../../finish-reason.js";
import { SSE } from "../../framing.js";
import type { Part } from "../../messages.js";
import type { ModelRequest, ModelResponse, RenderedResponse, Usage } from "../../provider.js";
import { deltasOf, idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { argumentsObjectOf } from "../../tool-calls.js";
import { partOf } from "./render-request.js";

const FINISH_REASONS = new Map([
  ["stop", "STOP"],
  ["tool_call", "STOP"],
  ["length", "MAX_TOKENS"],
  ["content_filter", "SAFETY"],
]);

export function renderResponse(response: ModelResponse, request: ModelRequest): RenderedResponse {
  const error = response.error && { error: { message: response.error.message, status: response.error.type } };
  if (error && response.messages.length === 0) return jsonResponse(error);

  const head = {
    modelVersion: response.model ?? request.model,
    responseId: response.id ?? idMaker(response, request)(""),
  };
  const candidates = response.messages.map((answer, index) => ({
    content: { role: "model", parts: answer.parts.flatMap(wireParts) },
    finishReason: FINISH_REASONS.get(reasonToRender(answer)) ?? "OTHER",
    index,
  }));
  const whole = { candidates, usageMetadata: renderUsage(response.usage), ...head };
  if (!request.stream) return jsonResponse({ ...whole, ...error });

  // The last piece of each answer comes with the ending, as from the real API.
  const pieces = candidates.map(({ content }) => content.parts.flatMap(piecesOf));
  const withParts = (parts: JsonObject[]) => ({ content: { role: "model", parts } });
  const events: JsonObject[] = [
    ...pieces.flatMap((parts, index) =>
      parts.slice(0, -1).map((part) => ({ candidates: [{ ...withParts([part]), index }], ...head })),
    ),
    { ...whole, candidates: candidates.map((one, at) => ({ ...one, ...withParts(pieces[at]?.slice(-1) ?? []) })) },
    ...(error ? [error] : []),
  ];
  return request.streamAsList ? jsonResponse(events) : streamResponse(SSE, events);
}

function wireParts(part: Part): JsonObject[] {
  const thoughtSignature = part.wire?.signature;
  switch (part.type) {
    case "reasoning":
      return [{ text: part.content, thought: true, thoughtSignature: part.signature }];
    case "tool_call":
      return [{ functionCall: { id: part.id, name: part.name, args: argumentsObjectOf(part) }, thoughtSignature }];
    case "other":
      return isObject(part.value) ? [part.value] : [];
    case "tool_call_response":
      return [];
    default:
      return [{ ...partOf(part), thoughtSignature }];
  }
}

function piecesOf(part: JsonObject): JsonObject[] {
  const deltas = typeof part.text === "string" ? deltasOf(part.text) : [];
  const last = deltas.pop();
  return [...deltas.map((text) => ({ text, thought: part.thought })), { ...part, text: last ?? part.text }];
}

function renderUsage({ inputTokens, outputTokens = 0, reasoningTokens, cacheReadTokens }: Usage) {
  if (inputTokens === undefined) return undefined;
  return {
    promptTokenCount: inputTokens,
    candidatesTokenCount: Math.max(0, outputTokens - (reasoningTokens ?? 0)),
    thoughtsTokenCount: reasoningTokens,
    cachedContentTokenCount: cacheReadTokens,
    totalTokenCount: inputTokens + outputTokens,
  };
}
