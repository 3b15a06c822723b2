/** Replaces one text of a message that has several, and leaves all else where it is. */
import { isDeepStrictEqual } from "node:util";
import { RewindError } from "../base/errors.js";
import { counted } from "../base/quantities.js";
import { rewriteJson } from "./editing.js";
import { flatParts, type Message, type Part, textBlocksOf } from "./messages.js";
import type { ApiRequest, WireApi } from "./wire-api.js";

export interface BlockEdit {
  index: number;
  /** Counts the message's texts, from 0. */
  block: number;
  text: string;
}

export function blockAt(message: Message | undefined, { index, block }: BlockEdit): string {
  const blocks = textBlocksOf(message);
  const found = blocks[block];
  if (found !== undefined) return found;
  throw new RewindError("BAD_INPUT", `Message ${index} has ${counted(blocks.length, "text block")}, counted from 0.`);
}

/** It needs nothing of the API but its parser: each place that holds the old text is tried, until the right block changes. */
export function editBlock(api: WireApi, request: ApiRequest, edit: BlockEdit): ApiRequest {
  const { index, block, text } = edit;
  const messageIn = (body: string) => api.parseRequest({ ...request, body }).messages[index];
  const message = messageIn(request.body);
  const old = blockAt(message, edit);
  const wanted = layoutOf(message, textBlocksOf(message).with(block, text));
  for (let nth = 0, hasMore = true; hasMore; nth++) {
    const body = rewriteJson(request.body, (json) => {
      const replace = [...replacers(json, old)][nth];
      hasMore = replace !== undefined;
      replace?.(text);
    });
    if (isDeepStrictEqual(layoutOf(messageIn(body)), wanted)) return { ...request, body };
  }
  throw new RewindError("BAD_INPUT", `Block ${block} of message ${index} cannot be edited by itself.`);
}

/** The texts that are not empty, with a null for each other part among them. A result's one block is just its text. */
function layoutOf(message: Message | undefined, texts = textBlocksOf(message)): unknown[] {
  const textIn = (part: Part) => (part.type === "text" ? texts.shift() : "response" in part ? part.response : null);
  return (message ? flatParts(message) : []).map(textIn).filter((text) => text !== "");
}

/** A function for each place that holds `old`. An emptied block is taken out, since providers refuse one. */
function* replacers(holder: object, old: string, list?: unknown[]): Generator<(text: string) => void> {
  for (const [key, value] of Object.entries(holder)) {
    if (value === old) {
      const isBlock = list !== undefined && key === "text";
      yield (text) => (text === "" && isBlock ? list.splice(list.indexOf(holder), 1) : Reflect.set(holder, key, text));
    } else if (typeof value === "object" && value !== null) {
      yield* replacers(value, old, Array.isArray(holder) ? holder : undefined);
    }
  }
}
