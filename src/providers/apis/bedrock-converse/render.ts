import { isObject, type JsonObject } from "../../../base/json.js";
import { EVENT_STREAM } from "../../event-stream.js";
import { reasonToRender } from "../../finish-reason.js";
import type { Part } from "../../messages.js";
import type { ModelRequest, ModelResponse } from "../../provider.js";
import { deltasOf, idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { argumentsJsonOf, argumentsObjectOf } from "../../tool-calls.js";
import type { WireBody } from "../../wire-api.js";

const STOP_REASONS = new Map([
  ["length", "max_tokens"],
  ["tool_call", "tool_use"],
  ["content_filter", "content_filtered"],
]);

/** A content block. A stream opens it with `start`, if it has one, and fills it with `deltas`. */
type Block = { whole: JsonObject; start?: JsonObject; deltas: JsonObject[] };

export function renderResponse(response: ModelResponse, request: ModelRequest): WireBody {
  const rendered = responseBody(response, request);
  return Array.isArray(rendered) ? streamResponse(EVENT_STREAM, rendered) : jsonResponse(rendered);
}

/** The JSON body, or the events of a stream. */
export function responseBody(response: ModelResponse, request: ModelRequest): JsonObject | JsonObject[] {
  const [answer = { role: "assistant", parts: [] }] = response.messages;
  const error = response.error && { message: response.error.message };
  if (error && (!request.stream || response.messages.length === 0)) return error;

  const makeId = idMaker(response, request);
  const blocks = answer.parts.flatMap((part, at) => blockOf(part, makeId("tooluse_", at)) ?? []);
  const stopReason = STOP_REASONS.get(reasonToRender(answer)) ?? "end_turn";
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens, cacheWriteTokens } = response.usage;
  const usage = {
    inputTokens: Math.max(0, inputTokens - (cacheReadTokens ?? 0) - (cacheWriteTokens ?? 0)),
    outputTokens,
    totalTokens: inputTokens + outputTokens,
    cacheReadInputTokens: cacheReadTokens,
    cacheWriteInputTokens: cacheWriteTokens,
  };
  const metadata = { usage, metrics: { latencyMs: 0 } };
  const message = { role: "assistant", content: blocks.map(({ whole }) => whole) };
  if (!request.stream) return { output: { message }, stopReason, ...metadata };

  const ending = error ? [{ modelStreamErrorException: error }] : [{ messageStop: { stopReason } }, { metadata }];
  return [{ messageStart: { role: "assistant" } }, ...blocks.flatMap(blockEvents), ...ending];
}

function blockOf(part: Part, spareId: string): Block | undefined {
  if (part.type === "text")
    return { whole: { text: part.content }, deltas: deltasOf(part.content).map((text) => ({ text })) };
  if (part.type === "reasoning") {
    const { content, signature } = part;
    const redacted = { reasoningContent: { redactedContent: signature } };
    if (part.wire?.redacted) return { whole: redacted, deltas: [redacted] };
    const pieces = [...deltasOf(content).map((text) => ({ text })), ...(signature ? [{ signature }] : [])];
    const deltas = pieces.map((reasoningContent) => ({ reasoningContent }));
    return { whole: { reasoningContent: { reasoningText: { text: content, signature } } }, deltas };
  }
  if (part.type === "tool_call") {
    const toolUse = { toolUseId: part.id ?? spareId, name: part.name };
    const deltas = deltasOf(argumentsJsonOf(part)).map((input) => ({ toolUse: { input } }));
    return { whole: { toolUse: { ...toolUse, input: argumentsObjectOf(part) } }, start: { toolUse }, deltas };
  }
  return part.type === "other" && isObject(part.value)
    ? { whole: part.value, start: part.value, deltas: [] }
    : undefined;
}

function blockEvents({ start, deltas }: Block, contentBlockIndex: number): JsonObject[] {
  return [
    ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
    ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
    { contentBlockStop: { contentBlockIndex } },
  ];
}
