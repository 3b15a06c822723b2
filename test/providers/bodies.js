import { providerFor } from "../../dist/src/providers/registry.js";

export const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
export const text = (content) => ({ type: "text", content });

/** A provider's parsers, taking a body as text or as the value to write as JSON. */
export function parsersOf(api) {
  const written = (body) => (typeof body === "string" ? body : JSON.stringify(body));
  return {
    request: (body) => providerFor(api).parseRequest(written(body)),
    response: (body) => providerFor(api).parseResponse(written(body)),
  };
}
