/** Edits a JSON request in place, for any API that says where its messages are. */

import { RewindError } from "../base/errors.js";
import { asObjects, asString, isObject, type JsonObject, parseJson } from "../base/json.js";
import { setAt } from "../base/json-path.js";
import type { Message } from "./messages.js";
import { neutralRole } from "./parts.js";
import type { RequestEdit } from "./provider.js";
import type { ApiRequest } from "./wire-api.js";

/** The piece of a request that is read as one neutral message. */
type Entry = Pick<Message, "role">;

/** Where an API's request keeps its messages and its token limit. */
export interface RequestLayout<T extends Entry> {
  /** One entry for each message of `parseRequest`, in its order. */
  readEntries(request: JsonObject): T[];
  writeEntries(request: JsonObject, entries: T[]): void;
  newEntry(role: "system" | "user", text: string): T;
  withText(entry: T, text: string): T;
  maxTokensKey(request: JsonObject, url: string): string | undefined;
  /** Finds the model's name in a URL that has it. */
  modelInUrl?: RegExp;
  /** Set when the body cannot name the model. */
  modelOnlyInUrl?: boolean;
}

export const entryOf = (message: JsonObject) => ({ role: neutralRole(message.role), message });

/** The part of a layout for an API whose `messages` each have a role and a content, and are read one for one. */
export const MESSAGE_LIST: Omit<RequestLayout<ReturnType<typeof entryOf>>, "withText" | "maxTokensKey"> = {
  readEntries: (request) => asObjects(request.messages).map(entryOf),
  writeEntries: (request, entries) => Object.assign(request, { messages: entries.map(({ message }) => message) }),
  newEntry: (role, content) => entryOf({ role, content }),
};

/** Makes a `WireApi.editRequest`. */
export function requestEditor<T extends Entry>(layout: RequestLayout<T>) {
  return (request: ApiRequest, edit: RequestEdit): ApiRequest => {
    const editsEntries = edit.system !== undefined || (edit.messages ?? []).length > 0;
    if (!editsEntries && edit.model === undefined && edit.maxTokens === undefined) return request;
    const { model, maxTokens } = edit;
    const inUrl = model !== undefined && layout.modelInUrl?.test(request.url) ? layout.modelInUrl : undefined;
    if (model !== undefined && !inUrl && layout.modelOnlyInUrl)
      throw new RewindError(
        "BAD_INPUT",
        "The request goes to an endpoint that has one model, so that cannot be changed.",
      );
    const url = inUrl ? request.url.replace(inUrl, () => encodeURIComponent(model ?? "")) : request.url;
    const body = rewriteJson(request.body, (json) => {
      if (model !== undefined && (!inUrl || "model" in json)) json.model = model;
      if (maxTokens !== undefined) setAt(json, layout.maxTokensKey(json, request.url) ?? "max_tokens", maxTokens);
      if (!editsEntries) return;
      const before = layout.readEntries(json);
      const after = editEntries(layout, before, edit);
      if (JSON.stringify(after) !== JSON.stringify(before)) layout.writeEntries(json, after);
    });
    return { ...request, url, body };
  };
}

function editEntries<T extends Entry>(layout: RequestLayout<T>, entries: T[], { system, messages = [] }: RequestEdit) {
  const promptLength = indexAfterRole("system", entries, 0);
  const kept: (T | undefined)[] = [...entries];
  // What goes before each entry, and after the last.
  const inserted = Array.from({ length: entries.length + 1 }, (): T[] => []);

  if (system !== undefined) {
    kept.fill(undefined, 0, promptLength);
    const first = promptLength > 0 ? entries[0] : undefined;
    if (system !== "" && first) kept[0] = layout.withText(first, system);
    else if (system !== "") inserted[0]?.push(layout.newEntry("system", system));
  }
  for (const edit of messages) {
    if (edit.op === "set") {
      kept[edit.index] = layout.withText(entryAt(entries, edit.index), edit.text);
      continue;
    }
    if (edit.after !== -1) entryAt(entries, edit.after);
    const place = indexAfterRole("tool", entries, Math.max(edit.after + 1, promptLength));
    inserted[place]?.push(layout.newEntry("user", edit.text));
  }
  return inserted.flatMap((added, index) => [...added, kept[index]]).filter((entry) => entry !== undefined);
}

/** The first index from `start` whose entry has another role. */
function indexAfterRole(role: Entry["role"], entries: Entry[], start: number): number {
  let index = start;
  while (entries[index]?.role === role) index++;
  return index;
}

function entryAt<T>(entries: T[], index: number): T {
  const entry = entries[index];
  if (entry) return entry;
  const range = entries.length > 0 ? `messages 0 to ${entries.length - 1}` : "no messages";
  throw new RewindError("BAD_INPUT", `There is no message ${index}: the request has ${range}.`);
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const HELD_INTEGER = /\{"\\u0000integer":"(-?\d+)"\}/g;

/**
 * Lets `change` alter a JSON object in place. Integers too large for a double, such as ids in a tool's arguments, keep
 * their digits, and text that was not changed keeps its layout.
 */
export function rewriteJson(text: string, change: (value: JsonObject) => void): string {
  const value = parseJson(/\d{16}/.test(text) ? text.replace(STRING_OR_NUMBER, holdLargeInteger) : text);
  if (!isObject(value)) throw new RewindError("BAD_INPUT", "The request has no JSON body, so it cannot be edited.");
  const before = JSON.stringify(value);
  change(value);
  const after = JSON.stringify(value);
  return after === before ? text : after.replace(HELD_INTEGER, "$1");
}

function holdLargeInteger(token: string): string {
  const isLarge = /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return isLarge ? `{"\\u0000integer":"${token}"}` : token;
}

const TEXT_BLOCKS = new Set<unknown>(["text", "input_text", "output_text", "refusal"]);
const REASONING_BLOCKS = new Set<unknown>(["thinking", "redacted_thinking"]);

function isTextBlock(block: JsonObject): boolean {
  return TEXT_BLOCKS.has(block.type);
}

/** `content` is a string or a list of blocks. */
export function textOfContent(content: unknown): string {
  const blocks = asObjects(content).filter(isTextBlock);
  return asString(content) ?? blocks.map((block) => asString(block.text ?? block.refusal) ?? "").join("");
}

/** Content (a string or blocks) whose text is one block of type `textType`, where its first text was. */
export function contentWithText(content: unknown, text: string, textType = "text"): unknown {
  if (textOfContent(content) === text) return content;
  if (!Array.isArray(content)) return text;
  const blocks = asObjects(content);
  const others = blocks.filter((block) => !isTextBlock(block));
  // Anthropic refuses an empty text block.
  if (text === "") return others.length > 0 ? others : "";

  const texts = blocks.filter(isTextBlock);
  const cache_control = texts.findLast((block) => block.cache_control)?.cache_control;
  // Citations point into the text that was there.
  const annotations = texts[0]?.annotations && [];
  // Thinking must stay first in its message.
  const afterReasoning = blocks.findLastIndex((block) => REASONING_BLOCKS.has(block.type)) + 1;
  const place = texts[0] ? blocks.indexOf(texts[0]) : afterReasoning;
  return others.toSpliced(place, 0, { type: textType, text, annotations, cache_control });
}

/** A tool's result is replaced whole, media and all. */
export function resultWithText(content: unknown, text: string, textType = "text"): unknown {
  const blocks = asObjects(content);
  return contentWithText(blocks.every(isTextBlock) ? content : blocks.filter(isTextBlock), text, textType);
}
