import type { JsonObject } from "../../base/json.js";
import { deltasOf } from "../rendering.js";
import type { WireCall, WireChoice, WireFunction, WireMessage } from "./wire.js";

/** One choice as the `choices[0]` of successive chunks. */
export function choiceChunks({ index, message, finish_reason }: WireChoice): JsonObject[] {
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
