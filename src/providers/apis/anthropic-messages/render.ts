import { isObject, type JsonObject } from "../../../base/json.js";
import { reasonToRender } from "../../finish-reason.js";
import { SSE } from "../../framing.js";
import type { Part } from "../../messages.js";
import type { ModelRequest, ModelResponse, RenderedResponse, Usage } from "../../provider.js";
import { deltasOf, idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { argumentsTextOf } from "../../tool-calls.js";

const STOP_REASONS = new Map([
  ["stop", "end_turn"],
  ["length", "max_tokens"],
  ["tool_call", "tool_use"],
  ["content_filter", "refusal"],
]);

/** A content block. A stream opens it with the `emptied` fields, and fills those with `deltas`. */
type Block = { whole: JsonObject; emptied?: JsonObject; deltas?: JsonObject[] };

export function renderResponse(response: ModelResponse, request: ModelRequest): RenderedResponse {
  const rendered = responseBody(response, request);
  return Array.isArray(rendered) ? streamResponse(SSE, rendered) : jsonResponse(rendered);
}

/** The JSON body, or the events of a stream. */
export function responseBody(response: ModelResponse, request: ModelRequest): JsonObject | JsonObject[] {
  const [answer = { role: "assistant", parts: [] }] = response.messages;
  const error = response.error && { type: "error", error: { type: "api_error", ...response.error } };
  if (error && (!request.stream || response.messages.length === 0)) return error;

  const makeId = idMaker(response, request);
  const blocks = answer.parts.flatMap((part, at) => blockOf(part, makeId("toolu_", at)) ?? []);
  const model = response.model ?? request.model ?? "";
  const head = { id: response.id ?? makeId("msg_"), type: "message", role: "assistant", model };
  const reason = reasonToRender(answer);
  const stop = { stop_reason: STOP_REASONS.get(reason) ?? reason, stop_sequence: null };
  const usage = renderUsage(response.usage);
  if (!request.stream) return { ...head, content: blocks.map((block) => block.whole), ...stop, usage };

  const opening = { ...head, content: [], ...stop, stop_reason: null, usage: { ...usage, output_tokens: 0 } };
  const ending = error ? [error] : [{ type: "message_delta", delta: stop, usage }, { type: "message_stop" }];
  return [{ type: "message_start", message: opening }, ...blocks.flatMap(blockEvents), ...ending];
}

/** Clients require the two main counts, so unknown ones are written as 0. */
function renderUsage(usage: Usage): JsonObject {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens, cacheWriteTokens, reasoningTokens } = usage;
  return {
    input_tokens: Math.max(0, inputTokens - (cacheReadTokens ?? 0) - (cacheWriteTokens ?? 0)),
    cache_creation_input_tokens: cacheWriteTokens ?? null,
    cache_read_input_tokens: cacheReadTokens ?? null,
    output_tokens: outputTokens,
    output_tokens_details: reasoningTokens === undefined ? undefined : { thinking_tokens: reasoningTokens },
  };
}

function blockOf(part: Part, spareId: string): Block | undefined {
  if (part.type === "text") {
    const deltas = deltasOf(part.content).map((text) => ({ type: "text_delta", text }));
    return { whole: { type: "text", text: part.content }, emptied: { text: "" }, deltas };
  }
  if (part.type === "reasoning") {
    const signature = part.signature ?? "";
    if (part.wire?.redacted) return { whole: { type: "redacted_thinking", data: signature } };
    const deltas = deltasOf(part.content).map((thinking) => ({ type: "thinking_delta", thinking }));
    return {
      whole: { type: "thinking", thinking: part.content, signature },
      emptied: { thinking: "", signature: "" },
      deltas: [...deltas, { type: "signature_delta", signature }],
    };
  }
  if (part.type === "tool_call") {
    const call = { type: "tool_use", id: part.id ?? spareId, name: part.name, toolset_name: part.wire?.namespace };
    const deltas = deltasOf(argumentsTextOf(part)).map((piece) => ({ type: "input_json_delta", partial_json: piece }));
    return { whole: { ...call, input: part.arguments ?? {} }, emptied: { input: {} }, deltas };
  }
  return part.type === "other" && isObject(part.value) ? { whole: part.value } : undefined;
}

function blockEvents({ whole, emptied, deltas = [] }: Block, index: number): JsonObject[] {
  return [
    { type: "content_block_start", index, content_block: { ...whole, ...emptied } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}
