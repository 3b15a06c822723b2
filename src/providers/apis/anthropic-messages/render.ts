import { isObject, type JsonObject } from "../../../base/json.js";
import { reasonToRender } from "../../finish-reason.js";
import { SSE } from "../../framing.js";
import type { Message, Part } from "../../messages.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "../../provider.js";
import { deltasOf, idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { argumentsTextOf } from "../../tool-calls.js";
import { renderUsage } from "./messages.js";

const STOP_REASONS = new Map([
  ["stop", "end_turn"],
  ["length", "max_tokens"],
  ["tool_call", "tool_use"],
  ["content_filter", "refusal"],
]);

/** A content block, and the same as a stream has it: an opening state and deltas. */
interface Block {
  whole: JsonObject;
  start: JsonObject;
  deltas: JsonObject[];
}

export function renderResponse(response: ModelResponse, request: ModelRequest): RenderedResponse {
  const [answer = { role: "assistant", parts: [] }] = response.messages;
  const error = response.error && { type: "error", error: { type: "api_error", ...response.error } };
  if (error && (!request.stream || response.messages.length === 0)) return jsonResponse(error);

  const makeId = idMaker(response, request);
  const blocks = answer.parts.flatMap((part, at) => blockOf(part, makeId("toolu_", at)) ?? []);
  const model = response.model ?? request.model ?? "";
  const head = { id: response.id ?? makeId("msg_"), type: "message", role: "assistant", model };
  const stop = { stop_reason: stopReason(answer), stop_sequence: null };
  const usage = renderUsage(response.usage);
  if (!request.stream) return jsonResponse({ ...head, content: blocks.map((block) => block.whole), ...stop, usage });

  const opening = {
    ...head,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: { ...usage, output_tokens: 0 },
  };
  const ending = error ? [error] : [{ type: "message_delta", delta: stop, usage }, { type: "message_stop" }];
  const events = [{ type: "message_start", message: opening }, ...blocks.flatMap(blockEvents), ...ending];
  return streamResponse(SSE, events);
}

function stopReason(answer: Message): string {
  const reason = reasonToRender(answer);
  return STOP_REASONS.get(reason) ?? reason;
}

function blockOf(part: Part, spareId: string): Block | undefined {
  switch (part.type) {
    case "text":
      return {
        whole: { type: "text", text: part.content },
        start: { type: "text", text: "" },
        deltas: deltasOf(part.content).map((text) => ({ type: "text_delta", text })),
      };
    case "reasoning": {
      const signature = part.signature ?? "";
      if (part.wire?.redacted) return unstreamed({ type: "redacted_thinking", data: signature });
      const deltas = deltasOf(part.content).map((thinking) => ({ type: "thinking_delta", thinking }));
      return {
        whole: { type: "thinking", thinking: part.content, signature },
        start: { type: "thinking", thinking: "", signature: "" },
        deltas: [...deltas, { type: "signature_delta", signature }],
      };
    }
    case "tool_call": {
      const call = { type: "tool_use", id: part.id ?? spareId, name: part.name, toolset_name: part.wire?.namespace };
      return {
        whole: { ...call, input: part.arguments ?? {} },
        start: { ...call, input: {} },
        deltas: deltasOf(argumentsTextOf(part)).map((piece) => ({ type: "input_json_delta", partial_json: piece })),
      };
    }
    case "other":
      return isObject(part.value) ? unstreamed(part.value) : undefined;
    case "tool_call_response":
    case "blob":
    case "uri":
      return undefined;
  }
}

function unstreamed(block: JsonObject): Block {
  return { whole: block, start: block, deltas: [] };
}

function blockEvents(block: Block, index: number): JsonObject[] {
  return [
    { type: "content_block_start", index, content_block: block.start },
    ...block.deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}
