import { hash } from "node:crypto";
import { asLabel, asObject, isObject } from "../../base/json.js";
import { type Message, type Part, textOf } from "../../providers/messages.js";

/** Local servers number their ids (`call_0`), and many conversations get "Yes.": neither says much alone. */
const MIN_UNIQUE_ID = 12;
const MIN_TELLING_ANSWER = 20;

export function digest(...values: unknown[]): string {
  return hash("sha256", JSON.stringify(values), "base64url").slice(0, 16);
}

/** `!` marks a key made of an id that no other conversation has. */
export function responseKey(id: string): string {
  return `!${digest("response", id)}`;
}

export function idKey(id: string): string {
  return `${id.length >= MIN_UNIQUE_ID ? "!" : ""}${digest("id", id)}`;
}

export function isUnique(key: string): boolean {
  return key.startsWith("!");
}

export function toolKey(name: string, input: unknown): string {
  return digest("tool", name, sortedKeys(input));
}

/** The keys of one answer to one history: the call that gave it and the call that resends it both compute these. */
export function turnKeys(history: Message[], answer: Message[]): string[] {
  const keys = uniqueIdKeys(answer.flatMap(({ parts }) => parts));
  if (history.length === 0) return keys;
  const text = answer.map(words).join("");
  keys.push(digest("history", transcript(history), text));
  // An agent that trims or summarises its history still resends the last exchange.
  if (text.length >= MIN_TELLING_ANSWER) keys.push(digest("exchange", transcript(history.slice(-1)), text));
  return keys;
}

export function uniqueIdKeys(parts: Part[]): string[] {
  const ids = parts.flatMap((part) => [idOf(part) ?? "", part.wire?.itemId ?? ""]);
  return ids.map(idKey).filter(isUnique);
}

export function idOf(part: Part): string | undefined {
  if (isReference(part)) return asLabel(asObject(part.value).id);
  return "id" in part ? part.id : undefined;
}

export function isReference(part: Part): part is Extract<Part, { type: "other" }> {
  return part.type === "other" && part.name === "item_reference";
}

/** Text, media and tool results: instrumentations drop or respell the rest, and split messages in their own ways. */
export function transcript(messages: Message[]): string {
  const others = ({ parts }: Message) =>
    parts.filter(({ type }) => type === "tool_call_response" || type === "blob" || type === "uri");
  return messages
    .map(
      (message) =>
        words(message) +
        others(message)
          .map((part) => digest(part))
          .join(""),
    )
    .join("");
}

export function words(message: Message): string {
  return textOf(message).replace(/\s+/g, "");
}

function sortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortedKeys);
  if (!isObject(value)) return value;
  return Object.keys(value)
    .sort()
    .map((key) => [key, sortedKeys(value[key])]);
}
