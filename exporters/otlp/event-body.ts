import type { SpanEvent } from "../span.js";

/** OTLP's span events have no body, so that of a folded log record travels in this attribute, as JSON. */
const BODY = "rewind.event.body";

export function withBodyAsAttribute({ body, ...event }: SpanEvent): SpanEvent {
  return body === undefined ? event : { ...event, attributes: { ...event.attributes, [BODY]: JSON.stringify(body) } };
}

export function withBodyRestored(event: SpanEvent): SpanEvent {
  const { [BODY]: text, ...attributes } = event.attributes;
  if (typeof text !== "string") return event;
  try {
    return { ...event, attributes, body: JSON.parse(text) };
  } catch {
    // Cut on the way. The text is kept, since leaving it out would look like a message that had no content.
    return { ...event, attributes, body: text };
  }
}
