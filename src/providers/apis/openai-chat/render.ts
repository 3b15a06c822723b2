import type { JsonObject } from "../../../base/json.js";
import { reasonToRender } from "../../finish-reason.js";
import { SSE } from "../../framing.js";
import { type Message, type Part, type ToolCall, toolCallsOf } from "../../messages.js";
import { CHAT_USAGE, renderOpenaiUsage } from "../../openai-usage.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "../../provider.js";
import { deltasOf, type IdMaker, idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { argumentsTextOf } from "../../tool-calls.js";

/** The shapes that rendering writes. Parsing assumes none of them. */
interface WireFunction {
  name: string;
  arguments: string;
}

type WireCall =
  | { id: string; type: "function"; function: WireFunction }
  | { id: string; type: "custom"; custom: { name: string; input: string } };

interface WireMessage {
  role: "assistant";
  content: string | null;
  refusal: string | null;
  reasoning_content?: string;
  reasoning_details?: { type: "reasoning.text"; text: string; signature: string }[];
  function_call?: WireFunction;
  tool_calls?: WireCall[];
}

interface WireChoice {
  index: number;
  message: WireMessage;
  logprobs: null;
  finish_reason: string;
}

export function renderResponse(response: ModelResponse, request: ModelRequest): RenderedResponse {
  const error = response.error && { ...response.error, param: null, code: null };
  if (error && response.messages.length === 0) return jsonResponse({ error });

  const makeId = idMaker(response, request);
  const head = { id: response.id ?? makeId("chatcmpl-"), created: 0, model: response.model ?? request.model ?? "" };
  const choices = response.messages.map((message, index) => wireChoice(message, index, makeId));
  const usage = renderOpenaiUsage(response.usage, CHAT_USAGE);
  if (!request.stream) return jsonResponse({ ...head, object: "chat.completion", choices, usage, error });

  const bodies: JsonObject[] = choices.flatMap(choiceChunks).map((choice) => ({ choices: [choice] }));
  // This chunk has no choice, which breaks an app that did not ask for it.
  if (usage && request.streamUsage !== false) bodies.push({ choices: [], usage });
  const events = bodies.map((body) => ({ ...head, object: "chat.completion.chunk", ...body }));
  const stream = streamResponse(SSE, events);
  stream.chunks.push(error ? SSE.encode({ error }) : "data: [DONE]\n\n");
  return stream;
}

function wireChoice(answer: Message, index: number, makeId: IdMaker): WireChoice {
  const { parts } = answer;
  const calls = toolCallsOf(answer);
  const message: WireMessage = {
    role: "assistant",
    content: joined(parts, (part) => part.type === "text" && !part.wire?.refusal) ?? (calls.length > 0 ? null : ""),
    refusal: joined(parts, (part) => part.type === "text" && part.wire?.refusal === true) ?? null,
    reasoning_content: joined(parts, (part) => part.type === "reasoning"),
  };
  if (message.refusal) message.content ||= null;

  const signature = parts.filter((part) => part.type === "reasoning").findLast((part) => part.signature)?.signature;
  // OpenAI's own API has no field for a signature, so this is OpenRouter's.
  if (signature)
    message.reasoning_details = [{ type: "reasoning.text", text: message.reasoning_content ?? "", signature }];

  const [first] = calls;
  if (first?.wire?.callStyle === "legacy" && calls.length === 1) {
    message.function_call = { name: first.name, arguments: argumentsTextOf(first) };
  } else if (first) {
    message.tool_calls = calls.map((call, at) => wireCall(call, call.id ?? makeId("call_", `${index}.${at}`)));
  }
  return { index, message, logprobs: null, finish_reason: wireReason(answer, message) };
}

function wireCall(call: ToolCall, id: string): WireCall {
  const text = argumentsTextOf(call);
  if (call.wire?.callStyle === "custom") return { id, type: "custom", custom: { name: call.name, input: text } };
  return { id, type: "function", function: { name: call.name, arguments: text } };
}

function wireReason(answer: Message, message: WireMessage): string {
  const reason = reasonToRender(answer);
  if (reason === "tool_call") return message.function_call ? "function_call" : "tool_calls";
  return reason === "content_filter" && message.refusal ? "stop" : reason;
}

function joined(parts: Part[], isWanted: (part: Part) => boolean): string | undefined {
  const pieces = parts.filter(isWanted).map((part) => ("content" in part ? part.content : ""));
  return pieces.join("") || undefined;
}

/** One choice as the `choices[0]` of successive chunks. */
function choiceChunks({ index, message, finish_reason }: WireChoice): JsonObject[] {
  const chunks = messageDeltas(message).map((delta) => ({ index, delta, logprobs: null, finish_reason: null }));
  return [...chunks, { index, delta: {}, logprobs: null, finish_reason }];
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

function callDeltas(call: WireCall, index: number): JsonObject[] {
  const { id, type } = call;
  const pieces = type === "function" ? functionPieces(call.function) : [call.custom];
  return pieces.map((piece, at) => ({ tool_calls: [{ index, ...(at === 0 && { id, type }), [type]: piece }] }));
}

function functionPieces({ name, arguments: text }: WireFunction): JsonObject[] {
  return [{ name, arguments: "" }, ...deltasOf(text).map((piece) => ({ arguments: piece }))];
}
