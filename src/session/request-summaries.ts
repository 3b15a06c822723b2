import { isDeepStrictEqual } from "node:util";
import { Attr } from "../../exporters/attributes.js";
import { type DeltaValue, deltaOf, type StoredValue } from "../../exporters/format/delta-values.js";
import { supersedes } from "../../exporters/format/recent-values.js";
import { closingQuote } from "../../exporters/redaction/json-tokens.js";
import { placeholdersIn } from "../../exporters/redaction/placeholder.js";
import { dropOldestPast } from "../base/groups.js";
import type { Message } from "../providers/messages.js";
import type { ModelRequest } from "../providers/provider.js";
import type { Step } from "./step.js";

/** Agents edit the ends of a history: a time in the system prompt, a cache marker on the latest messages. */
const FIRST_ITEMS = 1;
const LAST_ITEMS = 4;
const KEPT_REQUESTS = 16;

/** What a view of a whole session needs of each request. */
export interface RequestSummary {
  messages: number;
  /** The last message, if it is the user's. */
  prompt: Message | undefined;
  placeholders: string[];
  /** The request, perhaps without the middle of its history. What it adds to the one before is always there. */
  abridged: ModelRequest;
  /** The body that `abridged` was read from. */
  body: string;
  /** With `keepsHistory`, all its messages. Those in the middle are the very objects that the request before had. */
  history?: Message[];
}

/** A request with whole items cut from the middle of its history. */
interface Abridged {
  text: string;
  /** Where in `text` the cut is, and what it took. */
  cut: { at: number; length: number; messages: number; placeholders: string[] };
  /** The items on both sides of the cut. Neighbours can make one message, so the count holds only between these two. */
  around: { start: number; end: number };
  /** Turns the messages that are left into the whole history, if they still meet at the cut as they did. */
  restore?(messages: Message[], beforeCut: number): Message[] | undefined;
}

/**
 * Reads a session's requests in time that follows their new text, when it is given the steps in order. Where a delta
 * copies the middle of its base's history, what was learnt of that middle is carried over, and it is never expanded.
 * Gives nothing unless the step is a model call in a known API that is stored as a delta: read the others whole.
 */
export function requestSummarizer({ keepsHistory = false } = {}): (step: Step) => RequestSummary | undefined {
  const recent = new Map<StoredValue | undefined, Abridged>();
  return ({ kind, span, payload, rebuilt, api }) => {
    const http = payload?.http;
    const delta = deltaOf(span, Attr.requestBody);
    if (kind !== "model" || rebuilt || !http || !api || !delta) return undefined;
    if (span.attributes[Attr.requestEncoding] !== undefined) return undefined;

    const parse = (body: string) => api.parseRequest({ ...http, body });
    const base = recent.get(delta.base);
    const carried = base && carriedOver(base, delta);
    const reading =
      (carried && read(carried, parse, keepsHistory)) ?? read(uncut(payload.requestBody().data), parse, keepsHistory);
    if (reading?.abridged) recent.set(delta, reading.abridged);
    // The writer makes no other delta on a value that this one holds nearly all of.
    if (delta.base && supersedes(delta, delta.base)) recent.delete(delta.base);
    dropOldestPast(KEPT_REQUESTS, recent);
    return reading?.summary;
  };
}

export function endingPrompt(messages: Message[]): Message | undefined {
  const last = messages.at(-1);
  return last?.role === "user" ? last : undefined;
}

function uncut(text: string): Abridged {
  return { text, cut: { at: 0, length: 0, messages: 0, placeholders: [] }, around: { start: 0, end: 0 } };
}

/** Applies a delta to its abridged base. Nothing unless it copies the cut once, along with the items around it. */
function carriedOver({ text, cut, around, restore }: Abridged, { ops }: DeltaValue): Abridged | undefined {
  let result = "";
  let shift: number | undefined;
  for (const op of ops) {
    if (typeof op === "string") {
      result += op;
      continue;
    }
    const [start, end] = [op[0], op[0] + op[1]];
    if (end <= cut.at) result += text.slice(start, end);
    else if (start >= cut.at + cut.length) result += text.slice(start - cut.length, end - cut.length);
    else if (shift !== undefined || start > around.start || end - cut.length < around.end) return undefined;
    else {
      shift = result.length - start;
      result += text.slice(start, end - cut.length);
    }
  }
  if (shift === undefined) return undefined;
  const moved = { start: around.start + shift, end: around.end + shift };
  return { text: result, cut: { ...cut, at: cut.at + shift }, around: moved, restore };
}

/** The summary, and the request with as much cut as can be. Nothing when the cut has ended up outside a history. */
function read({ text, cut, around, restore }: Abridged, parse: (body: string) => ModelRequest, keepsHistory: boolean) {
  const request = parse(text);
  const { messages } = request;
  const { offsets, close } = historyOffsets(messages.length > 0 ? text : "");
  if (cut.length > 0 && ![around.start, cut.at, around.end].every((at) => offsets.includes(at))) return undefined;
  const countBefore = (at: number) => parse(text.slice(0, at - 1) + text.slice(close)).messages.length;
  const history = !keepsHistory ? undefined : restore ? restore(messages, countBefore(cut.at)) : messages;
  if (keepsHistory && !history) return undefined;
  const withCut = (part: string) => [...new Set([...placeholdersIn(part), ...cut.placeholders])];
  const count = messages.length + cut.messages;
  const summary: RequestSummary = {
    messages: count,
    prompt: endingPrompt(messages),
    placeholders: withCut(text),
    abridged: request,
    body: text,
    history,
  };

  const [start = 0, from = 0] = offsets.slice(FIRST_ITEMS);
  const [to = 0, end = 0] = offsets.slice(-LAST_ITEMS - 1);
  const coversCut = cut.length === 0 ? from < to : from <= cut.at && cut.at <= to;
  if (offsets.length < FIRST_ITEMS + LAST_ITEMS + 2 || !coversCut) return { summary };
  // Joined, since a slice would keep the whole request alive.
  const shorter = [text.slice(0, from), text.slice(to)].join("");
  const left = parse(shorter).messages;
  const wider = {
    at: from,
    length: cut.length + to - from,
    messages: count - left.length,
    placeholders: withCut(text.slice(from, to)),
  };
  const abridged: Abridged = { text: shorter, cut: wider, around: { start, end: end - (to - from) } };
  if (history) abridged.restore = restorer(history, left, countBefore(from));
  return { summary, abridged };
}

/** `left` is what a cut leaves of `history`. The message on each side of the cut may have merged with what it now meets. */
function restorer(history: Message[], left: Message[], beforeCut: number): NonNullable<Abridged["restore"]> {
  const [seam, after] = [left.slice(beforeCut - 1, beforeCut + 1), left.slice(beforeCut + 1)];
  const end = history.length - after.length;
  const isSound = beforeCut > 0 && seam.length === 2 && isDeepStrictEqual(after, history.slice(end));
  return (messages, count) =>
    isSound && count > 0 && isDeepStrictEqual(messages.slice(count - 1, count + 1), seam)
      ? messages.slice(0, count - 1).concat(history.slice(beforeCut - 1, end), messages.slice(count + 1))
      : undefined;
}

const HISTORY_KEYS = ['"messages"', '"input"', '"contents"'];

/** Where each item of a request's history begins: just after the bracket or comma before it. `json` must be valid. */
function historyOffsets(json: string): { offsets: number[]; close: number } {
  const offsets: number[] = [];
  let depth = 0;
  let lastString = "";
  let inHistory = false;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') {
      const end = closingQuote(json, at);
      if (end < 0) break;
      if (depth === 1) lastString = json.slice(at, end + 1);
      at = end;
    } else if (character === "[" || character === "{") {
      if (++depth === 2) inHistory = character === "[" && HISTORY_KEYS.includes(lastString);
      if (depth === 2 && inHistory) offsets.push(at + 1);
    } else if (character === "]" || character === "}") {
      if (--depth === 1 && inHistory) return { offsets, close: at };
    } else if (character === "," && depth === 2 && inHistory) {
      offsets.push(at + 1);
    }
  }
  return { offsets: [], close: 0 };
}
