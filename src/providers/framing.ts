/** How the events of a streamed response are laid out in its bytes. Each API reads and writes with its own framing. */
import { createParser } from "eventsource-parser";
import { asObject, isObject, type JsonObject, parseJson } from "../base/json.js";

export interface Framing<Chunk = string | Uint8Array> {
  contentType: string;
  /** The events that are JSON objects. One that was cut in the middle is left out. */
  decode(bytes: Uint8Array): JsonObject[];
  encode(event: JsonObject): Chunk;
}

/** Server-sent events. An event's name is its `type`. */
export const SSE: Framing<string> = {
  contentType: "text/event-stream; charset=utf-8",
  decode(bytes) {
    const events: JsonObject[] = [];
    const parser = createParser({
      onEvent({ event, data }) {
        const value = parseJson(data);
        if (isObject(value)) events.push(event === undefined ? value : { type: event, ...value });
      },
    });
    // The SDKs deliver a last event that lacks its blank line.
    parser.feed(`${new TextDecoder().decode(bytes).trimStart()}\n\n`);
    return events;
  },
  encode: (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
};

/** One JSON object on each line. */
export const NDJSON: Framing<string> = {
  contentType: "application/x-ndjson",
  decode: (bytes) => new TextDecoder().decode(bytes).split("\n").map(parseJson).filter(isObject),
  encode: (event) => `${JSON.stringify(event)}\n`,
};

/** The JSON object that a body is, or else the one that `assemble` makes of its events. */
export function readJsonOrStream(bytes: Uint8Array, framing: Framing, assemble: (events: JsonObject[]) => unknown) {
  const value = parseJson(new TextDecoder().decode(bytes)) ?? assemble(framing.decode(bytes));
  // Gemini's compatible endpoint wraps an error in a list.
  return asObject(Array.isArray(value) ? value[0] : value);
}

export function isJsonObject(bytes: Uint8Array): boolean {
  return isObject(parseJson(new TextDecoder().decode(bytes)));
}

/** Makes a `WireApi.isWhole` for bodies that are one JSON object, or a stream that ends with an event of some kind. */
export function endsWith(framing: Framing, isLast: (event: JsonObject) => boolean): (bytes: Uint8Array) => boolean {
  return (bytes) => isJsonObject(bytes) || framing.decode(bytes).some(isLast);
}
