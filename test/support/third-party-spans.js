import { payloadLength } from "../../dist/exporters/attributes.js";
import { renderSegment } from "../../dist/exporters/format/segment-writer.js";
import { millisToNanos } from "../../dist/exporters/span.js";
import { APIS } from "../../dist/src/providers/registry.js";
import { readSession } from "../../dist/src/session/session.js";

const EPOCH_MS = Date.parse("2025-09-01T10:00:00Z");
let made = 0;

/** A span that runs from `at` to `until`, in milliseconds. Objects among the attributes become JSON text. */
export function span(attributes, { at = 0, until = at + 50, parent, scope = "test", ...fields } = {}) {
  const entries = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return {
    traceId: "1".repeat(32),
    spanId: (++made).toString(16).padStart(16, "0"),
    parentSpanId: parent?.spanId,
    name: "call",
    kind: 3,
    start: millisToNanos(EPOCH_MS + at),
    end: millisToNanos(EPOCH_MS + until),
    attributes: Object.fromEntries(
      entries.map(([key, value]) => [key, typeof value === "object" ? JSON.stringify(value) : value]),
    ),
    resource: {},
    scope: { name: scope },
    ...fields,
  };
}

/** One of our own spans, made outside any run. */
export function ours({ failure, ...attributes }, { track = "t", index = 0, ...options } = {}) {
  const place = { "rewind.track": track, "rewind.loose": 1, "rewind.index": index, "rewind.seq": index };
  const made = span(
    { ...place, ...attributes },
    { scope: "rewind-otel", status: failure && { code: 2, message: failure }, ...options },
  );
  made.attributes["rewind.length"] = payloadLength(made.attributes);
  return made;
}

export const text = (content) => ({ type: "text", content });
export const user = (content) => ({ role: "user", parts: [text(content)] });
export const system = (content) => ({ role: "system", parts: [text(content)] });
export const assistant = (...parts) => ({ role: "assistant", parts });
export const call = (id, given = { city: "Paris" }) => ({ type: "tool_call", id, name: "weather", arguments: given });
export const result = (id, response = "17") => ({
  role: "tool",
  parts: [{ type: "tool_call_response", id, response }],
});

/** The attributes of a call in the GenAI conventions. */
export function genAiChat(input, output, more = {}) {
  return {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "gpt-4o-mini",
    "gen_ai.input.messages": input,
    "gen_ai.output.messages": output && [output],
    ...more,
  };
}

export function genAiTool(name, given, returned) {
  const content = { "gen_ai.tool.call.arguments": given, "gen_ai.tool.call.result": returned };
  return { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, ...content };
}

export function segmentOf(spans) {
  return renderSegment(spans, { session: "s", role: "open", createdAt: new Date(EPOCH_MS) });
}

export function sessionOf(...spans) {
  return readSession(
    { id: "s", location: "memory", segments: [{ name: "spans.jsonl", bytes: segmentOf(spans) }] },
    APIS,
  );
}

export const stepOf = (...args) => sessionOf(span(...args)).steps[0];
export const answerOf = (step) => step.modelResponse().messages[0]?.parts;
