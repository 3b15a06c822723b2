import type { JsonObject } from "../../../base/json.js";
import { reasonToRender } from "../../finish-reason.js";
import { SSE } from "../../framing.js";
import { type Message, type ToolCall, toolCallsOf } from "../../messages.js";
import { renderOpenaiUsage } from "../../openai-usage.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "../../provider.js";
import { deltasOf, idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { argumentsTextOf } from "../../tool-calls.js";

export function renderResponse(response: ModelResponse, request: ModelRequest): RenderedResponse {
  const error = response.error && { ...response.error, param: null, code: null };
  if (error && response.messages.length === 0) return jsonResponse({ error });

  const makeId = idMaker(response, request);
  const head = { id: response.id ?? makeId("chatcmpl-"), created: 0, model: response.model ?? request.model ?? "" };
  const choices = response.messages.map((answer, index) => {
    const message = wireMessage(answer, (at) => makeId("call_", `${index}.${at}`));
    return { index, message, logprobs: null, finish_reason: wireReason(answer, message) };
  });
  const usage = renderOpenaiUsage(response.usage, "prompt_tokens", "completion_tokens");
  if (!request.stream) return jsonResponse({ ...head, object: "chat.completion", choices, usage, error });

  const pieces = choices.flatMap(({ index, message, finish_reason }) => [
    ...messageDeltas(message).map((delta) => ({ index, delta, logprobs: null, finish_reason: null })),
    { index, delta: {}, logprobs: null, finish_reason },
  ]);
  const bodies: JsonObject[] = pieces.map((piece) => ({ choices: [piece] }));
  // This chunk has no choice, which breaks an app that did not ask for it.
  if (usage && request.streamUsage !== false) bodies.push({ choices: [], usage });
  const events = bodies.map((body) => ({ ...head, object: "chat.completion.chunk", ...body }));
  const stream = streamResponse(SSE, events);
  stream.chunks.push(error ? SSE.encode({ error }) : "data: [DONE]\n\n");
  return stream;
}

type WireMessage = ReturnType<typeof wireMessage>;

function wireMessage(answer: Message, spareId: (at: number) => string) {
  const joined = (parts: { content: string }[]) => parts.map(({ content }) => content).join("");
  const texts = answer.parts.filter((part) => part.type === "text");
  const refusal = joined(texts.filter(({ wire }) => wire?.refusal));
  const thoughts = answer.parts.filter((part) => part.type === "reasoning");
  const signature = thoughts.findLast((part) => part.signature)?.signature;
  const calls = toolCallsOf(answer);
  const legacyCall = calls.length === 1 ? calls.find(({ wire }) => wire?.callStyle === "legacy") : undefined;
  const listedCalls = legacyCall ? [] : calls.map((call, at) => wireCall(call, call.id ?? spareId(at)));
  return {
    role: "assistant",
    content: joined(texts.filter(({ wire }) => !wire?.refusal)) || (refusal || calls.length > 0 ? null : ""),
    refusal: refusal || null,
    reasoning_content: joined(thoughts) || undefined,
    // OpenAI's own API has no field for a signature, so this is OpenRouter's.
    reasoning_details: signature ? [{ type: "reasoning.text", text: joined(thoughts), signature }] : undefined,
    function_call: legacyCall && { name: legacyCall.name, arguments: argumentsTextOf(legacyCall) },
    tool_calls: listedCalls.length > 0 ? listedCalls : undefined,
  };
}

function wireCall(call: ToolCall, id: string) {
  const text = argumentsTextOf(call);
  if (call.wire?.callStyle === "custom") return { id, type: "custom", custom: { name: call.name, input: text } };
  return { id, type: "function", function: { name: call.name, arguments: text } };
}

function wireReason(answer: Message, message: WireMessage): string {
  const reason = reasonToRender(answer);
  if (reason === "tool_call") return message.function_call ? "function_call" : "tool_calls";
  return reason === "content_filter" && message.refusal ? "stop" : reason;
}

function messageDeltas(message: WireMessage): JsonObject[] {
  const { reasoning_details: details, function_call: legacyCall } = message;
  return [
    { role: "assistant", content: message.content === null ? null : "", refusal: null },
    ...deltasOf(message.reasoning_content ?? "").map((piece) => ({ reasoning_content: piece })),
    ...(details ? [{ reasoning_details: details }] : []),
    ...deltasOf(message.content ?? "").map((piece) => ({ content: piece })),
    ...deltasOf(message.refusal ?? "").map((piece) => ({ refusal: piece })),
    ...(legacyCall ? functionPieces(legacyCall).map((piece) => ({ function_call: piece })) : []),
    ...(message.tool_calls ?? []).flatMap(callDeltas),
  ];
}

function callDeltas({ id, type, ...call }: ReturnType<typeof wireCall>, index: number): JsonObject[] {
  const pieces = call.function ? functionPieces(call.function) : [call.custom];
  return pieces.map((piece, at) => ({ tool_calls: [{ index, ...(at === 0 && { id, type }), [type]: piece }] }));
}

function functionPieces({ name, arguments: text }: { name: string; arguments: string }): JsonObject[] {
  return [{ name, arguments: "" }, ...deltasOf(text).map((piece) => ({ arguments: piece }))];
}
