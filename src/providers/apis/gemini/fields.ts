/** The API is made from protobuf, so it takes each field in camel case or in snake case, and one item in place of a list. */
import { asObject, asObjects, type JsonObject } from "../../../base/json.js";
import type { BodyLayout } from "../../settings.js";

export const CALL = /\/(?:models|tunedModels|endpoints)\/([^/:]+):(streamG|g)enerateContent(?=\?|$)/;

const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** The spelling of a field in `object`. */
export function keyIn(object: JsonObject, name: string): string {
  return snakeCase(name) in object ? snakeCase(name) : name;
}

export function field(value: unknown, ...names: string[]): unknown {
  return names.reduce((parent, name) => asObject(parent)[keyIn(asObject(parent), name)] ?? undefined, value);
}

export function listOf(value: unknown): JsonObject[] {
  return asObjects([value].flat());
}

function spellings(path: string): string[] {
  const [first = "", ...rest] = path.split(".");
  const tails = rest.length > 0 ? spellings(rest.join(".")).map((tail) => `.${tail}`) : [""];
  return [...new Set([first, snakeCase(first)])].flatMap((head) => tails.map((tail) => head + tail));
}

const config = (path: string) => spellings(`generationConfig.${path}`);

export const layout: BodyLayout = {
  settings: {
    max_tokens: config("maxOutputTokens"),
    temperature: config("temperature"),
    top_p: config("topP"),
    top_k: config("topK"),
    seed: config("seed"),
    stop: config("stopSequences"),
    frequency_penalty: config("frequencyPenalty"),
    presence_penalty: config("presencePenalty"),
    n: config("candidateCount"),
    thinking_level: config("thinkingConfig.thinkingLevel"),
  },
  content: [
    ...["contents", "systemInstruction", "tools", "toolConfig"].flatMap(spellings),
    ...["responseMimeType", "responseSchema", "responseJsonSchema"].flatMap(config),
  ],
  inert: ["model", "labels"],
  stored: spellings("cachedContent"),
};
