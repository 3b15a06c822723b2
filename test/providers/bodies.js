import { APIS } from "../../dist/src/providers/registry.js";

export const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
export const text = (content) => ({ type: "text", content });

/** A wire API whose functions take and give bodies as text. */
export function onText(id) {
  const api = APIS.find((one) => one.id === id);
  const posted = (body) => ({ method: "POST", url: "http://127.0.0.1/", body });
  return {
    ...api,
    parseRequest: (body) => api.parseRequest(posted(body)),
    parseResponse: (body) => api.parseResponse(Buffer.from(body)),
    editRequest: (body, edit) => api.editRequest(posted(body), edit).body,
  };
}

/** An API's parsers, taking a body as text or as the value to write as JSON. */
export function parsersOf(api) {
  const written = (body) => (typeof body === "string" ? body : JSON.stringify(body));
  return {
    request: (body) => onText(api).parseRequest(written(body)),
    response: (body) => onText(api).parseResponse(written(body)),
  };
}
