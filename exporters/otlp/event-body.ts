import { parseJson } from "../../src/base/json.js";
import type { AttributeValue, SpanEvent } from "../span.js";

/** OTLP's span events have no body, so that of a folded log record travels in this attribute, as JSON. */
const BODY = "rewind.event.body";

export function withBodyAsAttribute({ body, ...event }: SpanEvent): SpanEvent {
  return body === undefined ? event : { ...event, attributes: { ...event.attributes, [BODY]: JSON.stringify(body) } };
}

export function withBodyRestored(event: SpanEvent): SpanEvent {
  const { [BODY]: text, ...attributes } = event.attributes;
  if (typeof text !== "string") return event;
  const body = parseJson(text) as AttributeValue | undefined;
  // Text that was cut on the way is kept, since leaving it out would look like a message that had no content.
  return { ...event, attributes, body: body === undefined ? text : body };
}
