import { asObjects, isObject, parseJson } from "../../base/json.js";
import type { Message, Part } from "../../providers/messages.js";

/** One message, with all that APIs and instrumentations spell differently taken out. */
export interface ComparableMessage {
  role: Message["role"];
  content: string;
  toolCalls: { id?: string; name: string; arguments: unknown }[];
  toolResults: { id?: string; result: unknown }[];
  media: string[];
}

export interface ComparablePrompt {
  system: string;
  messages: ComparableMessage[];
  /** Whether any of the texts was joined from several blocks. */
  joined: boolean;
}

/** Neighbours with one role are merged: where a turn is split into messages depends on the API. Reasoning is left out. */
export function comparablePrompt(messages: readonly Message[]): ComparablePrompt {
  const system: string[] = [];
  const merged: ComparableMessage[] = [];
  let joined = false;
  for (const { role, parts } of messages) {
    for (const part of parts) {
      if (part.type === "reasoning" || part.type === "other" || (part.type === "text" && part.content === "")) continue;
      if (role === "system" && part.type === "text") {
        system.push(part.content);
        continue;
      }
      const partRole = part.type === "tool_call_response" ? "tool" : role;
      if (merged.at(-1)?.role !== partRole)
        merged.push({ role: partRole, content: "", toolCalls: [], toolResults: [], media: [] });
      joined ||= part.type === "text" && merged.at(-1)?.content !== "";
      addPart(merged.at(-1) as ComparableMessage, part);
    }
  }
  return { system: system.join("\n"), messages: merged, joined: joined || system.length > 1 };
}

function addPart(message: ComparableMessage, part: Part): void {
  if (part.type === "text") message.content += (message.content ? "\n" : "") + part.content;
  else if (part.type === "tool_call")
    message.toolCalls.push({ id: part.id, name: part.name, arguments: plainValue(part.arguments) });
  else if (part.type === "tool_call_response")
    message.toolResults.push({ id: part.id, result: plainValue(part.response) });
  else if (part.type === "blob") message.media.push(part.content);
  else if (part.type === "uri") message.media.push(part.uri);
}

/** A value may have been written as JSON text, more than once, or wrapped in text parts, on its way into a span. */
export function plainValue(value: unknown): unknown {
  if (typeof value === "string") {
    const parsed = parseJson(value);
    return parsed === undefined ? value : plainValue(parsed);
  }
  const parts = isObject(value) ? [value] : asObjects(value);
  const texts = parts.map(({ type, text, content }) => (type === "text" ? (text ?? content) : undefined));
  const allText = texts.length > 0 && texts.every((text) => typeof text === "string");
  return allText && (isObject(value) || (value as unknown[]).length === texts.length)
    ? plainValue(texts.join(""))
    : value;
}
