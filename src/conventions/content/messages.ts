import { asLabel, asObject, asObjects, asString, definedFields, isObject, type JsonObject } from "../../base/json.js";
import { chatMessageParts } from "../../providers/apis/openai-chat/parse.js";
import { type Message, type Part, type ToolDefinition, textOf } from "../../providers/messages.js";
import { toolDefinition } from "../../providers/parsing.js";
import { neutralRole, toolResultMessage } from "../../providers/parts.js";
import { structured } from "../attribute-values.js";
import { keptCall, readParts, resultParts } from "./parts.js";
import { unreadParts } from "./unread.js";

/** A list of `{role, parts}` or `{role, content}` messages, laid out as the providers' readers lay out a request. */
export function readMessages(list: unknown): Message[] {
  const messages: Message[] = [];
  for (const message of asObjects(list).flatMap(splitMessage)) {
    const last = messages.at(-1);
    if (last && isOneTurn(last, message)) last.parts.push(...message.parts);
    else messages.push(message);
  }
  return messages;
}

/** Each message is one choice, unless `oneTurn` says that they are the items of a single answer. */
export function readAnswers(list: unknown, oneTurn = false): Message[] {
  const answers = asObjects(list).map((message): Message => {
    const reason = asLabel(message.finish_reason);
    const { audio: _, ...others } = message;
    const parts = [...messageParts(others), ...unreadParts(message)];
    return definedFields({ role: "assistant", parts, finish_reason: reason });
  });
  const last = answers.at(-1);
  return oneTurn && last ? [{ ...last, parts: answers.flatMap(({ parts }) => parts) }] : answers;
}

/** Puts a system prompt that was kept apart in front, unless the history already has it. */
export function withSystem(messages: Message[], prompt: unknown): Message[] {
  const system: Message = { role: "system", parts: readParts(prompt) };
  const isThere = messages.some((message) => message.role === "system" && textOf(message) === textOf(system));
  return system.parts.length === 0 || isThere ? messages : [system, ...messages];
}

/** Undefined when there is no list. Each item may be JSON text of its own. */
export function readTools(list: unknown): ToolDefinition[] | undefined {
  if (!Array.isArray(list)) return undefined;
  const tools = asObjects(list.map(structured)).map(toolDefinition);
  return tools.map((tool) => definedFields({ ...tool, parameters: structured(tool.parameters) }));
}

/** Responses has an item for each piece of a turn, and instrumentations make a message of each. */
function isOneTurn(first: Message, second: Message): boolean {
  return first.role === "assistant" && second.role === "assistant" && !(textOf(first) && textOf(second));
}

/** Each tool result is a message of its own, whichever role it came under. */
function splitMessage(message: JsonObject): Message[] {
  const role = roleOf(message.role);
  const parts = messageParts(message);
  if (!parts.some(({ type }) => type === "tool_call_response")) {
    if (role !== "tool") return [{ role, parts }];
    const id = asLabel(message.tool_call_id ?? message.id);
    const wasKept = (message.parts ?? message.content) !== undefined;
    return [wasKept ? toolResultMessage(id, parts) : { role, parts: resultParts(id, undefined) }];
  }
  const messages: Message[] = [];
  for (const part of parts) {
    const last = messages.at(-1);
    if (part.type === "tool_call_response") messages.push({ role: "tool", parts: [part] });
    else if (last && last.role !== "tool") last.parts.push(part);
    else messages.push({ role: role === "tool" ? "user" : role, parts: [part] });
  }
  return messages;
}

function roleOf(role: unknown): Message["role"] {
  const name = asString(role)?.toLowerCase();
  return name === "ai" || name === "model" ? "assistant" : neutralRole(name);
}

function messageParts(message: JsonObject): Part[] {
  const { content, parts, tool_calls: listed, ...rest } = message;
  const calls = asObjects(structured(listed)).flatMap(callParts);
  // Some list a call twice: among the blocks, where a stream's may still be empty, and apart.
  const twinIn = (list: Part[], call: Part) => list.find((part) => idOf(call) && idOf(part) === idOf(call));
  const inContent = readParts(parts ?? content).map((part) => {
    const twin = twinIn(calls, part);
    return twin?.type === "tool_call" && twin.arguments !== undefined ? { ...part, arguments: twin.arguments } : part;
  });
  const others = chatMessageParts(rest);
  const isReasoning = (part: Part) => part.type === "reasoning";
  return [
    ...others.filter(isReasoning),
    ...inContent,
    ...others.filter((part) => !isReasoning(part)),
    ...calls.filter((call) => !twinIn(inContent, call)),
  ];
}

function idOf(part: Part): string | undefined {
  return part.type === "tool_call" ? part.id : undefined;
}

function callParts(call: JsonObject): Part[] {
  if (isObject(call.custom)) return chatMessageParts({ tool_calls: [call] });
  const { name, arguments: given, args } = asObject(call.function ?? call);
  return [keptCall(call.id, name, given ?? args)];
}
