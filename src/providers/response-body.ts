import { createParser } from "eventsource-parser";
import {
  asLabel,
  asNumber,
  asObject,
  asString,
  definedFields,
  isObject,
  type JsonObject,
  parseJson,
} from "../base/json.js";
import type { ModelResponse } from "./provider.js";

/** The JSON object that `body` is, or else the one that `assemble` makes of its events. */
export function readResponseBody(body: string, assemble: (events: JsonObject[]) => JsonObject): JsonObject {
  const text = body.trimStart();
  if (!text.startsWith("{") && !text.startsWith("[")) return assemble(streamEvents(text));
  const value = parseJson(text);
  // Gemini's compatible endpoint wraps an error in a list.
  return asObject(Array.isArray(value) ? value[0] : value);
}

/** The events whose data is a JSON object. That leaves out `[DONE]`, and an event that was cut in the middle. */
function streamEvents(body: string): JsonObject[] {
  const events: JsonObject[] = [];
  const parser = createParser({
    onEvent({ event, data }) {
      const value = parseJson(data);
      if (isObject(value)) events.push(event === undefined ? value : { type: event, ...value });
    },
  });
  // The SDKs deliver a last event that lacks its blank line.
  parser.feed(`${body}\n\n`);
  return events;
}

/** The error in a body or an event. Mistral, gateways and the Responses `error` event do not nest it under `error`. */
export function errorOf(body: JsonObject): ModelResponse["error"] {
  if (typeof body.error === "string" && body.error !== "") return { message: body.error };
  const error = isObject(body.error) ? body.error : body;
  const message = asString(error.message) ?? asString(error.detail);
  if (message === undefined && error === body && body.object !== "error") return undefined;
  const type = error.type === "error" ? undefined : asLabel(error.type);
  return definedFields({
    type: type ?? asLabel(error.code) ?? asNumber(error.code)?.toString(),
    message: message ?? JSON.stringify(error),
  });
}
