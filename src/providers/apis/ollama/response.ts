/** Ollama's two calls answer alike. One has the text in a message, and the other in a field of its own. */
import {
  appendText,
  asLabel,
  asNumber,
  asObject,
  asObjects,
  definedFields,
  type JsonObject,
} from "../../../base/json.js";
import { answerMessage, reasonToRender } from "../../finish-reason.js";
import { NDJSON, readJsonOrStream } from "../../framing.js";
import { type Part, textOf, toolCallsOf } from "../../messages.js";
import { neutralResponse } from "../../parsing.js";
import { blobPart, reasoningPart, textParts } from "../../parts.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "../../provider.js";
import { deltasOf, jsonResponse, streamResponse } from "../../rendering.js";
import { argumentsObjectOf, toolCallPart } from "../../tool-calls.js";

/** An image comes with no type, and other APIs want one. These are how each kind begins in base64. */
const IMAGE_TYPES = Object.entries({ "/9j/": "jpeg", R0lGOD: "gif", UklGR: "webp" });

export function messageParts({ thinking, content, images, tool_calls: calls }: JsonObject): Part[] {
  const imageOf = (data: string) =>
    blobPart("image", `image/${IMAGE_TYPES.find(([start]) => data.startsWith(start))?.[1] ?? "png"}`, data);
  return [
    ...(asLabel(thinking) ? [reasoningPart(String(thinking), undefined)] : []),
    ...textParts(content),
    ...[images].flat().flatMap((data) => (typeof data === "string" ? [imageOf(data)] : [])),
    ...asObjects(calls).map(({ id, function: call }) =>
      toolCallPart(id, asObject(call).name, asObject(call).arguments),
    ),
  ];
}

const messageIn = (event: JsonObject) => asObject(event.message ?? { ...event, content: event.response });

function assemble(events: JsonObject[]): JsonObject {
  const pieces = events.map(messageIn);
  const message: JsonObject = { tool_calls: pieces.flatMap((piece) => asObjects(piece.tool_calls)) };
  for (const piece of pieces) for (const key of ["content", "thinking"]) appendText(message, key, piece[key]);
  return { ...events[0], ...events.at(-1), message };
}

export function isWhole(bytes: Uint8Array): boolean {
  return readJsonOrStream(bytes, NDJSON, assemble).done === true;
}

export function parseResponse(bytes: Uint8Array): ModelResponse {
  const response = readJsonOrStream(bytes, NDJSON, assemble);
  const { done, error } = response;
  const reason = error ? "error" : done ? (asLabel(response.done_reason) ?? "stop") : undefined;
  const answers = done === undefined ? [] : [answerMessage(messageParts(messageIn(response)), reason)];
  // A count of 0 is left out.
  const count = (key: string) => (done ? (asNumber(response[key]) ?? 0) : undefined);
  const usage = definedFields({ inputTokens: count("prompt_eval_count"), outputTokens: count("eval_count") });
  return neutralResponse(response, answers, usage);
}

/** Makes a `WireApi.renderResponse`. `place` puts a message, or a piece of one, into an event. */
export function responseRenderer(place: (message: JsonObject) => JsonObject) {
  return ({ messages: [answer], usage, error, model }: ModelResponse, request: ModelRequest): RenderedResponse => {
    if (!answer || (error && !request.stream)) return jsonResponse({ error: error?.message ?? "There is no answer." });
    const event = (message: JsonObject) => ({
      model: model ?? request.model ?? "",
      created_at: "1970-01-01T00:00:00Z",
      ...place({ role: "assistant", content: "", ...message }),
      done: false,
    });
    const content = textOf(answer);
    const thinking = answer.parts.map((part) => (part.type === "reasoning" ? part.content : "")).join("");
    const calls = toolCallsOf(answer).map((call) => ({
      id: call.id,
      function: { name: call.name, arguments: argumentsObjectOf(call) },
    }));
    const withCalls = calls.length > 0 ? { tool_calls: calls } : undefined;
    const ending = {
      done: true,
      done_reason: reasonToRender(answer) === "length" ? "length" : "stop",
      prompt_eval_count: usage.inputTokens,
      eval_count: usage.outputTokens,
    };
    if (!request.stream)
      return jsonResponse({ ...event({ content, thinking: thinking || undefined, ...withCalls }), ...ending });
    const pieces = [
      ...deltasOf(thinking).map((piece) => ({ thinking: piece })),
      ...deltasOf(content).map((piece) => ({ content: piece })),
      ...(withCalls ? [withCalls] : []),
    ];
    return streamResponse(NDJSON, [
      ...pieces.map(event),
      error ? { error: error.message } : { ...event({}), ...ending },
    ]);
  };
}
