import { appendText, asNumber, asObject, inIndexOrder, isObject, type JsonObject } from "../../../base/json.js";
import { exceptionIn } from "../../event-stream.js";

/** The response that the same call would have returned without streaming. */
export function assembleAnswer(events: JsonObject[]): JsonObject {
  const answer: JsonObject = { error: exceptionIn(events) };
  const blocks = new Map<number, JsonObject>();
  for (const { contentBlockStart, contentBlockDelta, messageStop, metadata } of events) {
    Object.assign(answer, messageStop, metadata);
    const { contentBlockIndex, start, delta } = asObject(contentBlockStart ?? contentBlockDelta);
    if (!isObject(start ?? delta)) continue;
    const index = asNumber(contentBlockIndex) ?? 0;
    const block = { ...blocks.get(index), ...asObject(start) };
    blocks.set(index, addDelta(block, asObject(delta)));
  }
  const hasBegun = blocks.size > 0 || events.some(({ messageStart }) => messageStart);
  return hasBegun ? { ...answer, output: { message: { content: inIndexOrder(blocks) } } } : answer;
}

function addDelta(block: JsonObject, { text, toolUse, reasoningContent }: JsonObject): JsonObject {
  appendText(block, "text", text);
  appendText(asObject(block.toolUse), "input", asObject(toolUse).input);
  if (!isObject(reasoningContent)) return block;
  if (reasoningContent.redactedContent) return { reasoningContent };
  const reasoningText = asObject(asObject(block.reasoningContent).reasoningText);
  for (const key of ["text", "signature"]) appendText(reasoningText, key, reasoningContent[key]);
  return { reasoningContent: { reasoningText } };
}
