import type { JsonObject } from "../../../base/json.js";
import { SSE } from "../../framing.js";
import type { Message } from "../../messages.js";
import { RESPONSES_USAGE, renderOpenaiUsage } from "../../openai-usage.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "../../provider.js";
import { idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { outputItems } from "./render-items.js";
import { itemEvents } from "./render-stream.js";

export function renderResponse(response: ModelResponse, request: ModelRequest): RenderedResponse {
  const { error } = response;
  const [answer] = response.messages;
  if (error && !answer) return jsonResponse({ error: { ...error, param: null, code: null } });

  const makeId = idMaker(response, request);
  const opening = {
    id: response.id ?? makeId("resp_"),
    object: "response",
    created_at: 0,
    status: "in_progress",
    error: null,
    incomplete_details: null,
    model: response.model ?? request.model ?? "",
    output: [],
    usage: null,
    ...echoedSettings(request),
  };
  const output = outputItems(answer?.parts ?? [], makeId);
  const ending = error ? { status: "failed", error: { code: error.type, message: error.message } } : endingOf(answer);
  const whole = { ...opening, ...ending, output, usage: renderOpenaiUsage(response.usage, RESPONSES_USAGE) ?? null };
  if (!request.stream) return jsonResponse(whole);

  const events = [
    { type: "response.created", response: opening },
    { type: "response.in_progress", response: opening },
    ...output.flatMap(itemEvents),
    { type: `response.${ending.status}`, response: whole },
  ];
  return streamResponse(
    SSE,
    events.map((event, at) => ({ ...event, sequence_number: at })),
  );
}

function endingOf(answer: Message | undefined): JsonObject {
  const reason = answer?.finish_reason;
  if (reason === "error") return { status: "failed" };
  if (reason === "length") return { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } };
  const isFiltered = reason === "content_filter" && !answer?.parts.some((part) => part.wire?.refusal);
  return isFiltered ? { status: "incomplete", incomplete_details: { reason } } : { status: "completed" };
}

/** Typed clients require these fields. Those that the neutral request does not keep have the API's defaults. */
function echoedSettings(request: ModelRequest): JsonObject {
  return {
    instructions: null,
    max_output_tokens: request.maxTokens ?? null,
    metadata: {},
    parallel_tool_calls: true,
    previous_response_id: request.previousResponseId ?? null,
    temperature: request.temperature ?? 1,
    tool_choice: "auto",
    tools: request.tools.filter((tool) => tool.parameters).map((tool) => ({ type: "function", ...tool, strict: null })),
    top_p: 1,
  };
}
