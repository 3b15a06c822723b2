import {
  appendText,
  asNumber,
  asObject,
  asObjects,
  asString,
  inIndexOrder,
  isObject,
  type JsonObject,
} from "../../../base/json.js";
import { errorOf } from "../../response-error.js";

interface ItemDraft {
  item: JsonObject;
  content: Map<number, JsonObject>;
  summary: Map<number, JsonObject>;
}

interface DeltaTarget {
  itemType: string;
  field: string;
  /** The item's list that holds the field's block, and the block's type. Absent when the field is the item's own. */
  block?: [list: "content" | "summary", type: string];
}

/** Where the text of each `response.NAME.delta` event goes. */
const DELTA_TARGETS = new Map<unknown, DeltaTarget>([
  ["output_text", { itemType: "message", field: "text", block: ["content", "output_text"] }],
  ["refusal", { itemType: "message", field: "refusal", block: ["content", "refusal"] }],
  ["reasoning_text", { itemType: "reasoning", field: "text", block: ["content", "reasoning_text"] }],
  ["reasoning_summary_text", { itemType: "reasoning", field: "text", block: ["summary", "summary_text"] }],
  ["function_call_arguments", { itemType: "function_call", field: "arguments" }],
  ["custom_tool_call_input", { itemType: "custom_tool_call", field: "input" }],
]);

/** The response as far as the stream got. A resumed stream may begin anywhere, even inside an item. */
export function assembleResponse(events: JsonObject[]): JsonObject {
  let response: JsonObject = {};
  let error: unknown;
  const drafts = new Map<number, ItemDraft>();
  for (const event of events) {
    const index = asNumber(event.output_index) ?? 0;
    const target = DELTA_TARGETS.get(/^response\.(\w+)\.delta$/.exec(asString(event.type) ?? "")?.[1]);
    if (target) {
      const draft = drafts.get(index) ?? draftOf({ type: target.itemType, id: event.item_id });
      drafts.set(index, draft);
      addDelta(draft, target, event);
    } else if (isObject(event.response)) {
      response = event.response;
    } else if (asString(event.type)?.startsWith("response.output_item.")) {
      drafts.set(index, draftOf(asObject(event.item)));
    } else {
      error ??= errorOf(event);
    }
  }
  // The last event repeats the whole output, except from some gateways, which leave it empty.
  const isWhole = response.status !== "in_progress" && asObjects(response.output).length > 0;
  const output = isWhole ? response.output : inIndexOrder(drafts).map(finishedItem);
  return { ...response, output, error: response.error ?? error };
}

function draftOf(item: JsonObject): ItemDraft {
  return { item, content: new Map(), summary: new Map() };
}

function addDelta(draft: ItemDraft, { field, block }: DeltaTarget, event: JsonObject): void {
  if (!block) {
    appendText(draft.item, field, event.delta);
    return;
  }
  const [list, type] = block;
  const index = asNumber(event[`${list}_index`]) ?? 0;
  const target = draft[list].get(index) ?? { type };
  draft[list].set(index, target);
  appendText(target, field, event.delta);
}

function finishedItem({ item, content, summary }: ItemDraft): JsonObject {
  return {
    ...item,
    ...(content.size > 0 && { content: inIndexOrder(content) }),
    ...(summary.size > 0 && { summary: inIndexOrder(summary) }),
  };
}
