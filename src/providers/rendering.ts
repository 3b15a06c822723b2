/** What the APIs share in writing a neutral request or response out. */

import { hash } from "node:crypto";
import { RewindError } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import type { Framing } from "./framing.js";
import type { ToolDefinition } from "./messages.js";
import type { Content } from "./portable-history.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "./provider.js";

const MAX_DELTAS = 64;
const MIN_DELTA_CHARS = 8;

/**
 * Makes the ids that an answer lacks, always the same for one place in it. The history is hashed too, or an agent that
 * repeats a tool call would be given the same call id twice.
 */
export function idMaker(response: ModelResponse, request: ModelRequest) {
  const seed = hash("sha256", JSON.stringify([request.previousResponseId, request.messages, response]));
  return (prefix: string, at: string | number = "") => prefix + hash("sha256", `${seed}:${prefix}:${at}`).slice(0, 24);
}

/** Cuts between code points: half a surrogate pair in a delta breaks clients in other languages. */
export function deltasOf(text: string): string[] {
  const characters = [...text];
  const size = Math.max(MIN_DELTA_CHARS, Math.ceil(characters.length / MAX_DELTAS));
  const length = Math.ceil(characters.length / size);
  return Array.from({ length }, (_, at) => characters.slice(at * size, (at + 1) * size).join(""));
}

export function mediaUrl(part: Exclude<Content, { type: "text" }>): string {
  return part.type === "uri" ? part.uri : `data:${part.mime_type ?? ""};base64,${part.content}`;
}

/** A string when that says it all, since some servers take nothing else. */
export function renderContent<Block>(content: Content[], blockOf: (part: Content) => Block): string | Block[] {
  const [first] = content;
  if (!first) return "";
  return content.length === 1 && first.type === "text" ? first.content : content.map(blockOf);
}

/** The tools in an API's own form. One that is built in came from a request in that same API. */
export function renderTools({ tools }: ModelRequest, functionOf: (tool: ToolDefinition) => JsonObject): JsonObject[] {
  return tools.map((tool) => tool.builtIn ?? functionOf(tool));
}

export function unsupportedMedia(modality: string, api: string): RewindError {
  return new RewindError("BAD_INPUT", `The request holds ${modality} content in a form that ${api} does not take.`);
}

/** For an API that has one text for each message. */
export function textIn(content: Content[]): string {
  return content.flatMap((part) => (part.type === "text" ? [part.content] : [])).join("\n\n");
}

export function jsonResponse(body: JsonObject | JsonObject[]): RenderedResponse {
  return { contentType: "application/json", chunks: [JSON.stringify(body)] };
}

export function streamResponse<Chunk>(framing: Framing<Chunk>, events: JsonObject[]) {
  return { contentType: framing.contentType, chunks: events.map(framing.encode) };
}
