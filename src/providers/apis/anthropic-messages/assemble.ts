import {
  appendText,
  asNumber,
  asObject,
  asObjects,
  inIndexOrder,
  type JsonObject,
  withoutNulls,
} from "../../../base/json.js";
import { errorOf } from "../../parsing.js";
import { parseArguments } from "../../tool-calls.js";

/** The message that the same call would have returned without streaming. */
export function assembleMessage(events: JsonObject[]): JsonObject {
  let message: JsonObject = {};
  const blocks = new Map<number, JsonObject>();
  for (const event of events) {
    const index = asNumber(event.index) ?? 0;
    switch (event.type) {
      case "message_start":
        message = { ...asObject(event.message) };
        for (const [at, block] of asObjects(message.content).entries()) blocks.set(at, block);
        break;
      case "content_block_start": {
        const block = asObject(event.content_block);
        blocks.set(index, block);
        // From here on another model answers than the one that the stream opened with.
        if (block.type === "fallback") message.model = asObject(block.to).model ?? message.model;
        break;
      }
      case "content_block_stop":
        // The server gave the block up half way, and the SDK takes it out of the content.
        if (event.incomplete) blocks.delete(index);
        break;
      case "content_block_delta":
        addDelta(blocks.get(index) ?? {}, asObject(event.delta));
        break;
      case "message_delta":
        message.stop_reason = asObject(event.delta).stop_reason ?? message.stop_reason;
        // The counts are running totals, and null means unchanged.
        message.usage = { ...asObject(message.usage), ...withoutNulls(asObject(event.usage)) };
        break;
      case "error":
        message.error = errorOf(event);
        break;
    }
  }
  return blocks.size === 0 ? message : { ...message, content: inIndexOrder(blocks).map(finishedBlock) };
}

function addDelta(block: JsonObject, delta: JsonObject): void {
  // A delta names its field as the block does. Most add a piece, but these two carry the whole value.
  const { type, ...fields } = delta;
  if (type === "signature_delta" || type === "compaction_delta") Object.assign(block, fields);
  else for (const field of ["text", "thinking", "partial_json"]) appendText(block, field, delta[field]);
}

function finishedBlock({ partial_json: json, ...block }: JsonObject): JsonObject {
  if (typeof json !== "string" || json === "") return block;
  // A tool call is handed its text, so that the spelling can be kept.
  return { ...block, input: block.type === "tool_use" ? json : parseArguments(json) };
}
