import { asObjects, asString, isObject, type JsonObject } from "../../../base/json.js";
import { SSE } from "../../framing.js";
import type { Message, Part, ToolCall } from "../../messages.js";
import { RESPONSES_USAGE, renderOpenaiUsage } from "../../openai-usage.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "../../provider.js";
import { deltasOf, type IdMaker, idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { argumentsTextOf } from "../../tool-calls.js";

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

function outputItems(parts: readonly Part[], makeId: IdMaker): JsonObject[] {
  const items: JsonObject[] = [];
  for (const [at, part] of parts.entries()) {
    const item = itemOf(part, (prefix) => makeId(prefix, at));
    if (!item) continue;
    const last = items.at(-1);
    const continuesMessage =
      part.type === "text" && parts[at - 1]?.type === "text" && parts[at - 1]?.wire?.itemId === part.wire?.itemId;
    if (last && continuesMessage) last.content = [last.content, item.content].flat();
    else items.push(item);
  }
  return items;
}

function itemOf(part: Part, makeId: (prefix: string) => string): JsonObject | undefined {
  switch (part.type) {
    case "text": {
      const block = part.wire?.refusal
        ? { type: "refusal", refusal: part.content }
        : { type: "output_text", text: part.content, annotations: [], logprobs: [] };
      const id = part.wire?.itemId ?? makeId("msg_");
      return { id, type: "message", status: "completed", role: "assistant", content: [block], phase: part.wire?.phase };
    }
    case "reasoning": {
      const summary = part.content ? [{ type: "summary_text", text: part.content }] : [];
      return { id: part.id ?? makeId("rs_"), type: "reasoning", summary, encrypted_content: part.signature };
    }
    case "tool_call":
      return callItem(part, makeId);
    case "other":
      return isObject(part.value) ? part.value : undefined;
    case "tool_call_response":
    case "blob":
    case "uri":
      return undefined;
  }
}

function callItem(call: ToolCall, makeId: (prefix: string) => string): JsonObject {
  const text = argumentsTextOf(call);
  const isCustom = call.wire?.callStyle === "custom";
  return {
    id: call.wire?.itemId ?? makeId(isCustom ? "ctc_" : "fc_"),
    ...(isCustom ? { type: "custom_tool_call", input: text } : { type: "function_call", arguments: text }),
    status: "completed",
    call_id: call.id ?? makeId("call_"),
    name: call.name,
    namespace: call.wire?.namespace,
  };
}

/** The events that take one output item from empty to done. */
function itemEvents(item: JsonObject, index: number): JsonObject[] {
  const { emptied, events } = fillingOf(item);
  return [
    { type: "response.output_item.added", output_index: index, item: { ...item, ...emptied } },
    ...events.map((event) => ({ ...event, item_id: item.id, output_index: index })),
    { type: "response.output_item.done", output_index: index, item },
  ];
}

function fillingOf(item: JsonObject): { emptied: JsonObject; events: JsonObject[] } {
  const status = "in_progress";
  switch (item.type) {
    case "message":
      return { emptied: { status, content: [] }, events: asObjects(item.content).flatMap(contentEvents) };
    case "reasoning":
      return { emptied: { summary: [] }, events: asObjects(item.summary).flatMap(summaryEvents) };
    case "function_call":
      return {
        emptied: { status, arguments: "" },
        events: textEvents("function_call_arguments", item, "arguments", { name: item.name }),
      };
    case "custom_tool_call":
      return { emptied: { status, input: "" }, events: textEvents("custom_tool_call_input", item, "input") };
    default:
      return { emptied: {}, events: [] };
  }
}

function contentEvents(part: JsonObject, index: number): JsonObject[] {
  const field = part.type === "refusal" ? "refusal" : "text";
  const texts =
    field === "refusal"
      ? textEvents("refusal", part, field)
      : textEvents("output_text", part, field).map((event) => ({ ...event, logprobs: [] }));
  const events = [
    { type: "response.content_part.added", part: { ...part, [field]: "" } },
    ...texts,
    { type: "response.content_part.done", part },
  ];
  return events.map((event) => ({ ...event, content_index: index }));
}

function summaryEvents(part: JsonObject, index: number): JsonObject[] {
  const events = [
    { type: "response.reasoning_summary_part.added", part: { ...part, text: "" } },
    ...textEvents("reasoning_summary_text", part, "text"),
    { type: "response.reasoning_summary_part.done", part },
  ];
  return events.map((event) => ({ ...event, summary_index: index }));
}

function textEvents(name: string, holder: JsonObject, field: string, whenDone: JsonObject = {}): JsonObject[] {
  const text = asString(holder[field]) ?? "";
  const deltas = deltasOf(text).map((delta) => ({ type: `response.${name}.delta`, delta }));
  return [...deltas, { type: `response.${name}.done`, [field]: text, ...whenDone }];
}
