import { appendText, asNumber, asObject, asObjects, inIndexOrder, type JsonObject } from "../../../base/json.js";
import { errorOf } from "../../parsing.js";

/**
 * The texts that come as `response.EVENT.delta` events. Each is a `field` of an `item`, or of a `part` in one of the
 * item's lists.
 */
export const STREAMED_TEXTS = [
  { event: "output_text", item: "message", list: "content", part: "output_text", field: "text" },
  { event: "refusal", item: "message", list: "content", part: "refusal", field: "refusal" },
  { event: "reasoning_summary_text", item: "reasoning", list: "summary", part: "summary_text", field: "text" },
  { event: "reasoning_text", item: "reasoning", list: "content", part: "reasoning_text", field: "text" },
  { event: "function_call_arguments", item: "function_call", field: "arguments" },
  { event: "custom_tool_call_input", item: "custom_tool_call", field: "input" },
];

/** The response as far as the stream got. A resumed stream may begin anywhere, even inside an item. */
export function assembleResponse(events: JsonObject[]): JsonObject {
  let response: JsonObject = {};
  let error: unknown;
  const items = new Map<number, JsonObject>();
  for (const event of events) {
    const index = asNumber(event.output_index) ?? 0;
    const text = STREAMED_TEXTS.find(({ event: name }) => event.type === `response.${name}.delta`);
    if (text) {
      const item = items.get(index) ?? { type: text.item, id: event.item_id };
      items.set(index, item);
      appendText(text.list ? partOf(item, text.list, text.part, event) : item, text.field, event.delta);
    } else if (event.response) response = asObject(event.response);
    else if (event.item) items.set(index, asObject(event.item));
    else error ??= errorOf(event);
  }
  // The last event repeats the whole output, except from some gateways, which leave it empty.
  const isWhole = response.status !== "in_progress" && asObjects(response.output).length > 0;
  return { ...response, output: isWhole ? response.output : inIndexOrder(items), error: response.error ?? error };
}

/** The part that `event` adds to. Parts carry their index, since a resumed stream may lack the first ones. */
function partOf(item: JsonObject, list: string, type: string, event: JsonObject): JsonObject {
  const index = asNumber(event[`${list}_index`]) ?? 0;
  const parts = asObjects(item[list]);
  const part = parts.find((candidate) => candidate.index === index) ?? { type, index };
  if (!parts.includes(part)) item[list] = [...parts, part];
  return part;
}
