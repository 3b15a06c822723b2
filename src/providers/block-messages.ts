/** What the APIs share whose messages are lists of blocks, with tool results inside the user's messages. */
import { asObject, asObjects, type JsonObject } from "../base/json.js";
import { unsetAt } from "../base/json-path.js";
import type { Message, Part } from "./messages.js";
import type { PortableMessage } from "./portable-history.js";
import { type BodyLayout, pathOf, settingOf } from "./settings.js";
import type { HistoryRepair } from "./wire-api.js";

/** The piece of a request that is read as one neutral message. */
export interface Entry {
  role: Message["role"];
  content: unknown;
  /** The message that holds it, which a tool result shares with others. None for the system prompt's field. */
  message?: JsonObject;
}

export interface BlockReader {
  isResult(block: JsonObject): boolean;
  partsOf(block: JsonObject): Part[];
}

/** Tool results are messages of their own in the neutral form. A block that says nothing stays with the one before it. */
export function splitAtResults(whole: Entry, { isResult, partsOf }: BlockReader): Entry[] {
  const { role, message } = whole;
  const blocks = asObjects(whole.content);
  if (!blocks.some(isResult)) return [whole];

  const entries: (Entry & { content: JsonObject[] })[] = [];
  for (const block of blocks) {
    const last = entries.at(-1);
    if (isResult(block)) entries.push({ role: "tool", content: [block], message });
    else if (last?.role === role || partsOf(block).length === 0) last?.content.push(block);
    else entries.push({ role, content: [block], message });
  }
  return entries;
}

/** The messages that `splitAtResults` took apart. `key` is the field of their blocks. */
export function joinEntries(entries: Entry[], key: string): JsonObject[] {
  const messages: JsonObject[] = [];
  for (const [index, { message, content }] of entries.entries()) {
    const last = messages.at(-1);
    if (!message) continue;
    if (last && entries[index - 1]?.message === message) last[key] = [last[key], content].flatMap(asObjects);
    else messages.push({ ...message, [key]: content });
  }
  return messages;
}

/** For blocks that are known by a `text` field: the same with one text, where the first was, or else after the reasoning. */
export function blocksWithText(content: unknown, text: string, { partsOf }: BlockReader): JsonObject[] {
  const blocks = asObjects(content);
  const is = (type: Part["type"]) => (block: JsonObject) => partsOf(block)[0]?.type === type;
  const texts = blocks.filter(is("text"));
  if (texts.map((block) => block.text).join("") === text) return blocks;
  const others = blocks.filter((block) => !texts.includes(block));
  const place = texts[0] ? blocks.indexOf(texts[0]) : blocks.findLastIndex(is("reasoning")) + 1;
  return text === "" ? others : others.toSpliced(place, 0, { text });
}

/** The history without its system messages. Neighbours of one side share a message, as the results of a turn must. */
export function turnsOf(history: PortableMessage[], blocksOf: (message: PortableMessage) => JsonObject[]) {
  const turns: { role: "user" | "assistant"; content: JsonObject[] }[] = [];
  for (const message of history.filter(({ role }) => role !== "system")) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: blocksOf(message) });
  }
  return turns;
}

/** Makes a `WireApi.repairHistory` that takes out the reasoning which the model would refuse. */
export function reasoningRepair({ partsOf, isResult }: BlockReader, layout: BodyLayout): HistoryRepair {
  return (body, { traits, isStale }, note) => {
    if (traits.reasoning !== "signed" && traits.reasoning !== "bound") return;
    const isRefused = (block: JsonObject) => {
      const [part] = partsOf(block);
      if (part?.type !== "reasoning" || (part.signature && !isStale(part.signature))) return false;
      const why = part.signature ? "is bound to a prompt that has changed" : "has no signature of this vendor's";
      note("messages", `earlier thinking is left out, since it ${why}`);
      return true;
    };
    const messages = asObjects(body.messages).flatMap((message) => {
      const blocks = asObjects(message.content);
      const content = blocks.filter((block) => !isRefused(block));
      return content.length === blocks.length ? [message] : content.length > 0 ? [{ ...message, content }] : [];
    });
    if (Array.isArray(body.messages)) body.messages = messages;

    // With a thinking budget, the turn that is under way must have begun with thinking.
    const asked = messages.findLastIndex(({ role, content }) => role === "user" && !asObjects(content).some(isResult));
    const opening = asObjects(messages[asked + 1]?.content)[0];
    const hasBudget = asObject(settingOf(layout, "thinking", body)).type === "enabled";
    if (!hasBudget || !opening || partsOf(opening)[0]?.type === "reasoning") return;
    const path = pathOf(layout, "thinking", body) ?? "";
    unsetAt(body, path);
    note(path, "left out, since the turn that is under way did not begin with this model's thinking");
  };
}
