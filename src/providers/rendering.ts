/** What the APIs share in writing a neutral response out. */
import { hash } from "node:crypto";
import type { JsonObject } from "../base/json.js";
import type { Framing } from "./framing.js";
import type { ModelRequest, ModelResponse, RenderedResponse } from "./provider.js";

const MAX_DELTAS = 64;
const MIN_DELTA_CHARS = 8;

/** Gives the id for `place` in an answer. The same place always has the same id. */
export type IdMaker = (prefix: string, place?: string | number) => string;

/** The history is hashed too, or an agent that repeats a tool call would be given the same call id twice. */
export function idMaker(response: ModelResponse, request: ModelRequest): IdMaker {
  const seed = hash("sha256", JSON.stringify([request.previousResponseId, request.messages, response]));
  return (prefix, place = "") => prefix + hash("sha256", `${seed}:${prefix}:${place}`).slice(0, 24);
}

/** Cuts between code points: half a surrogate pair in a delta breaks clients in other languages. */
export function deltasOf(text: string): string[] {
  const characters = [...text];
  const size = Math.max(MIN_DELTA_CHARS, Math.ceil(characters.length / MAX_DELTAS));
  const deltas: string[] = [];
  for (let start = 0; start < characters.length; start += size) {
    deltas.push(characters.slice(start, start + size).join(""));
  }
  return deltas;
}

export function jsonResponse(body: JsonObject): RenderedResponse {
  return { contentType: "application/json", chunks: [JSON.stringify(body)] };
}

export function streamResponse<Chunk>(framing: Framing<Chunk>, events: JsonObject[]) {
  return { contentType: framing.contentType, chunks: events.map(framing.encode) };
}
