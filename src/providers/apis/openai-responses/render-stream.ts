import { asObjects, asString, type JsonObject } from "../../../base/json.js";
import { deltasOf } from "../../rendering.js";

/** The events that take one output item from empty to done. */
export function itemEvents(item: JsonObject, index: number): JsonObject[] {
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
