import { RewindError } from "../../exporters/errors.js";
import { asObjects, asString, type JsonObject } from "./json.js";
import type { Message } from "./messages.js";
import type { RequestEdit } from "./provider.js";
import { rewriteJson } from "./rewrite-json.js";

/** The piece of a request that is read as one neutral message. */
export interface Turn {
  role: Message["role"];
}

/** What editing must know of an API. */
export interface EditDialect<T extends Turn> {
  /** One turn for each message of `parseRequest`, in its order. */
  readTurns(request: JsonObject): T[];
  writeTurns(request: JsonObject, turns: T[]): void;
  newTurn(role: "system" | "user", text: string): T;
  withText(turn: T, text: string): T;
  maxTokensKey(request: JsonObject): string;
}

export function editWith<T extends Turn>(dialect: EditDialect<T>, body: string, edit: RequestEdit): string {
  const editsTurns = edit.system !== undefined || (edit.messages ?? []).length > 0;
  if (!editsTurns && edit.model === undefined && edit.maxTokens === undefined) return body;
  const edited = rewriteJson(body, (request) => {
    if (edit.model !== undefined) request.model = edit.model;
    if (edit.maxTokens !== undefined) request[dialect.maxTokensKey(request)] = edit.maxTokens;
    if (!editsTurns) return;
    const before = dialect.readTurns(request);
    const after = editTurns(dialect, before, edit);
    if (JSON.stringify(after) !== JSON.stringify(before)) dialect.writeTurns(request, after);
  });
  if (edited === undefined) throw new RewindError("BAD_INPUT", "The request has no JSON body, so it cannot be edited.");
  return edited;
}

function editTurns<T extends Turn>(dialect: EditDialect<T>, turns: T[], { system, messages = [] }: RequestEdit): T[] {
  const promptLength = skipping("system", turns, 0);
  const kept: (T | undefined)[] = [...turns];
  // What goes before each turn, and after the last.
  const inserted = Array.from({ length: turns.length + 1 }, (): T[] => []);

  if (system !== undefined) {
    kept.fill(undefined, 0, promptLength);
    const first = promptLength > 0 ? turns[0] : undefined;
    if (system !== "" && first) kept[0] = dialect.withText(first, system);
    else if (system !== "") inserted[0]?.push(dialect.newTurn("system", system));
  }
  for (const edit of messages) {
    if (edit.op === "set") {
      kept[edit.index] = dialect.withText(turnAt(turns, edit.index), edit.text);
      continue;
    }
    if (edit.after !== -1) turnAt(turns, edit.after);
    const place = skipping("tool", turns, Math.max(edit.after + 1, promptLength));
    inserted[place]?.push(dialect.newTurn("user", edit.text));
  }
  return inserted.flatMap((added, index) => [...added, kept[index]]).filter((turn) => turn !== undefined);
}

/** The first index from `start` whose turn has another role. */
function skipping(role: Turn["role"], turns: Turn[], start: number): number {
  let index = start;
  while (turns[index]?.role === role) index++;
  return index;
}

function turnAt<T>(turns: T[], index: number): T {
  const turn = turns[index];
  if (turn) return turn;
  const range = turns.length > 0 ? `messages 0 to ${turns.length - 1}` : "no messages";
  throw new RewindError("BAD_INPUT", `There is no message ${index}: the request has ${range}.`);
}

const TEXT_BLOCKS = new Set<unknown>(["text", "input_text", "output_text", "refusal"]);
const REASONING_BLOCKS = new Set<unknown>(["thinking", "redacted_thinking"]);

export function isTextBlock(block: JsonObject): boolean {
  return TEXT_BLOCKS.has(block.type);
}

export function textOfContent(content: unknown): string {
  const blocks = asObjects(content).filter(isTextBlock);
  return asString(content) ?? blocks.map((block) => asString(block.text ?? block.refusal) ?? "").join("");
}

/** Content (a string or blocks) whose text is one block of type `textType`, where its first text was. */
export function contentWithText(content: unknown, text: string, textType: string): unknown {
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
export function resultWithText(content: unknown, text: string, textType: string): unknown {
  const hasMedia = asObjects(content).some((block) => !isTextBlock(block));
  return contentWithText(hasMedia ? asObjects(content).filter(isTextBlock) : content, text, textType);
}
