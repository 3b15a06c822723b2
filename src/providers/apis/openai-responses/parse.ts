import { asLabel, asObject, asObjects, asString, type JsonObject } from "../../../base/json.js";
import { contentParts } from "../../content-blocks.js";
import { answerMessage } from "../../finish-reason.js";
import type { Message, Part } from "../../messages.js";
import { parseOpenaiUsage } from "../../openai-usage.js";
import { errorOf, neutralResponse, requestParser } from "../../parsing.js";
import { neutralRole, otherPart, reasoningPart, toolResultMessage, withWire } from "../../parts.js";
import type { ModelResponse } from "../../provider.js";
import { customToolCallPart, toolCallPart } from "../../tool-calls.js";

/** The items of a request that are read as one neutral message. */
export interface Entry {
  role: Message["role"];
  items: JsonObject[];
  /** Set when the one item stands for a field of the request that is a plain string. */
  field?: "instructions" | "input";
}

export const parseRequest = requestParser((request) => ({ messages: inputMessages(request), ...historyIds(request) }));

/** The ids under which the server keeps the turns before this request. */
export function historyIds({ previous_response_id: previous, conversation }: JsonObject) {
  return { previousResponseId: asLabel(previous), conversationId: asLabel(asObject(conversation).id ?? conversation) };
}

export function inputMessages(request: JsonObject): Message[] {
  return readEntries(request).map(({ role, items }) => ({ role, parts: items.flatMap(itemParts) }));
}

export function readEntries({ instructions, input }: JsonObject): Entry[] {
  const prompt = asLabel(instructions);
  const entries = prompt ? [textEntry("system", prompt, "instructions")] : [];
  if (typeof input === "string") return [...entries, textEntry("user", input, "input")];
  for (const item of asObjects(input)) {
    const role = itemRole(item);
    const last = entries.at(-1);
    // One assistant turn is several items here: reasoning, text and each call.
    if (role === "assistant" && last?.role === "assistant") last.items.push(item);
    else entries.push({ role, items: [item] });
  }
  return entries;
}

export function textEntry(role: Entry["role"], content: string, field: Entry["field"]): Entry {
  return { role, items: [{ role, content }], field };
}

export function fromResponse(response: JsonObject): ModelResponse {
  const error = errorOf(response);
  const parts = asObjects(response.output).flatMap(itemParts);
  const reason = error ? "error" : endingOf(response);
  // A response that is queued, or failed before its first word, has no answer.
  const hasAnswer = parts.length > 0 || (reason !== undefined && !error);
  const usage = parseOpenaiUsage(response, "input_tokens", "output_tokens");
  return neutralResponse(response, hasAnswer ? [answerMessage(parts, reason)] : [], usage);
}

function endingOf(response: JsonObject): string | undefined {
  const status = asLabel(response.status);
  if (status === "queued" || status === "in_progress") return undefined;
  return status === "incomplete" ? (asLabel(asObject(response.incomplete_details).reason) ?? "length") : status;
}

/** The type is optional on exactly these two. */
export function itemType(item: JsonObject): string {
  return asString(item.type) ?? (item.role === undefined ? "item_reference" : "message");
}

function itemRole(item: JsonObject): Message["role"] {
  const type = itemType(item);
  if (type === "message") return neutralRole(item.role);
  if (type === "mcp_approval_response") return "user";
  // A reference does not say whose item it names; clients use them for the model's own output.
  return type.endsWith("_call_output") ? "tool" : "assistant";
}

export function itemParts(item: JsonObject): Part[] {
  const type = itemType(item);
  const itemId = asLabel(item.id);
  const wire = { itemId, namespace: asLabel(item.namespace), phase: asLabel(item.phase) };
  switch (type) {
    case "message":
      return contentParts(item.content).map((part) => withWire(part, wire));
    case "reasoning":
      return [reasoningPart(joinedText(item.content) || joinedText(item.summary), item.encrypted_content, itemId)];
    case "function_call":
      return [withWire(toolCallPart(item.call_id, item.name, item.arguments), wire)];
    case "custom_tool_call":
      return [withWire(customToolCallPart(item.call_id, item.name, item.input), wire)];
    case "function_call_output":
    case "custom_tool_call_output":
      return toolResultMessage(asLabel(item.call_id), contentParts(item.output)).parts;
    default:
      return [otherPart({ ...item, type })];
  }
}

function joinedText(blocks: unknown): string {
  const paragraphs = asObjects(blocks).flatMap((block) => asLabel(block.text) ?? []);
  return paragraphs.join("\n\n");
}
