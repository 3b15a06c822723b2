import { asObjects, asString, isObject, type JsonObject } from "../../../base/json.js";
import { SSE } from "../../framing.js";
import type { Message, Part, ToolCall } from "../../messages.js";
import { renderOpenaiUsage } from "../../openai-usage.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "../../provider.js";
import { deltasOf, idMaker, jsonResponse, streamResponse } from "../../rendering.js";
import { argumentsTextOf } from "../../tool-calls.js";
import { STREAMED_TEXTS } from "./assemble.js";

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
    // Typed clients require these fields. Those that the neutral request does not keep have the API's defaults.
    instructions: null,
    max_output_tokens: request.maxTokens ?? null,
    metadata: {},
    parallel_tool_calls: true,
    previous_response_id: request.previousResponseId ?? null,
    temperature: request.temperature ?? 1,
    tool_choice: "auto",
    tools: request.tools.filter((tool) => tool.parameters).map((tool) => ({ type: "function", strict: null, ...tool })),
    top_p: 1,
  };
  const output = outputItems(answer?.parts ?? [], makeId);
  const ending = error ? { status: "failed", error: { code: error.type, message: error.message } } : endingOf(answer);
  const usage = renderOpenaiUsage(response.usage, "input_tokens", "output_tokens") ?? null;
  const whole = { ...opening, ...ending, output, usage };
  if (!request.stream) return jsonResponse(whole);

  const events = [
    { type: "response.created", response: opening },
    { type: "response.in_progress", response: opening },
    ...output.flatMap(itemEvents),
    { type: `response.${ending.status}`, response: whole },
  ];
  const numbered = events.map((event, at) => ({ ...event, sequence_number: at }));
  return streamResponse(SSE, numbered);
}

function endingOf(answer: Message | undefined): JsonObject {
  const reason = answer?.finish_reason;
  if (reason === "error") return { status: "failed" };
  if (reason === "length") return { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } };
  const isFiltered = reason === "content_filter" && !answer?.parts.some((part) => part.wire?.refusal);
  return isFiltered ? { status: "incomplete", incomplete_details: { reason } } : { status: "completed" };
}

function outputItems(parts: readonly Part[], makeId: (prefix: string, at: number) => string): JsonObject[] {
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
  if (part.type === "text") {
    const block = part.wire?.refusal
      ? { type: "refusal", refusal: part.content }
      : { type: "output_text", text: part.content, annotations: [], logprobs: [] };
    const id = part.wire?.itemId ?? makeId("msg_");
    return { id, type: "message", status: "completed", role: "assistant", content: [block], phase: part.wire?.phase };
  }
  if (part.type === "reasoning") {
    const summary = part.content ? [{ type: "summary_text", text: part.content }] : [];
    return { id: part.id ?? makeId("rs_"), type: "reasoning", summary, encrypted_content: part.signature };
  }
  if (part.type === "tool_call") return callItem(part, makeId);
  return part.type === "other" && isObject(part.value) ? part.value : undefined;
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
  const { list, field } = STREAMED_TEXTS.find((text) => text.item === item.type) ?? {};
  const emptied = field && { status: item.status && "in_progress", [list ?? field]: list ? [] : "" };
  const events = list ? asObjects(item[list]).flatMap((part, at) => partEvents(list, part, at)) : textEvents(item);
  return [
    { type: "response.output_item.added", output_index: index, item: { ...item, ...emptied } },
    ...events.map((event) => ({ ...event, item_id: item.id, output_index: index })),
    { type: "response.output_item.done", output_index: index, item },
  ];
}

function partEvents(list: string, part: JsonObject, index: number): JsonObject[] {
  const name = list === "summary" ? "reasoning_summary_part" : "content_part";
  const events = [
    { type: `response.${name}.added`, part: { ...part, [part.type === "refusal" ? "refusal" : "text"]: "" } },
    ...textEvents(part),
    { type: `response.${name}.done`, part },
  ];
  return events.map((event) => ({ ...event, [`${list}_index`]: index }));
}

/** The events that stream the text of a part or an item, if it has any. */
function textEvents({ type, name, logprobs, ...fields }: JsonObject): JsonObject[] {
  const { event, field } = STREAMED_TEXTS.find(({ part, item }) => (part ?? item) === type) ?? {};
  if (!field) return [];
  const text = asString(fields[field]) ?? "";
  const deltas = deltasOf(text).map((delta) => ({ type: `response.${event}.delta`, delta, logprobs }));
  return [...deltas, { type: `response.${event}.done`, [field]: text, name, logprobs }];
}
