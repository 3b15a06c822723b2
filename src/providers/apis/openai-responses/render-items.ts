import { isObject, type JsonObject } from "../../../base/json.js";
import type { Part, ToolCall } from "../../messages.js";
import type { IdMaker } from "../../rendering.js";
import { argumentsTextOf } from "../../tool-calls.js";

export function outputItems(parts: readonly Part[], makeId: IdMaker): JsonObject[] {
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
