/** What was said in a turn, found in the values with which an app's function was called and which it returned. */
import { isObject } from "../base/json.js";

const MAX_DEPTH = 5;
const OF_MESSAGES = ["message", "text", "content", "parts", "messages"];
const OF_QUESTIONS = ["question", "prompt", "query", "input", ...OF_MESSAGES];
const OF_ANSWERS = ["answer", "reply", "response", "output", ...OF_MESSAGES];

export function questionIn(input: unknown): string | undefined {
  return textIn(input, OF_QUESTIONS, MAX_DEPTH);
}

/** An SDK's own result is left alone, since its fields may mean anything. */
export function answerIn(result: unknown): string | undefined {
  const isOfClass = isObject(result) && Object.getPrototypeOf(Object.getPrototypeOf(result) ?? {}) !== null;
  return isOfClass ? undefined : textIn(result, OF_ANSWERS, MAX_DEPTH);
}

/** A conversation stands for its last message. No getter is called, since one may start to read a stream. */
function textIn(value: unknown, keys: string[], depth: number): string | undefined {
  if (typeof value === "string") return value;
  if (depth === 0 || typeof value !== "object" || value === null) return undefined;
  const field = (of: unknown, key: string) => Object.getOwnPropertyDescriptor(Object(of), key)?.value;
  const inner = (item: unknown) => textIn(item, keys, depth - 1);
  if (!Array.isArray(value)) return keys.map((key) => inner(field(value, key))).find(Boolean);
  const areParts = value.every((item) => field(item, "type") && field(item, "content") === undefined);
  return areParts ? value.flatMap((part) => inner(part) ?? []).join("\n") : inner(value.at(-1));
}
