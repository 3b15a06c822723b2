export const text = (role, content) => ({ role, parts: [{ type: "text", content }] });
const START = Date.UTC(2021, 2, 4, 12);

export function span(index, name, attributes) {
  const nanos = (offset) => `${START + index * 1000 + offset}000000`;
  const value = (item) => ({ stringValue: typeof item === "string" ? item : JSON.stringify(item) });
  return {
    traceId: "a".repeat(32),
    spanId: String(index + 1).repeat(16),
    name,
    startTimeUnixNano: nanos(0),
    endTimeUnixNano: nanos(500),
    attributes: Object.entries(attributes).map(([key, item]) => ({ key, value: value(item) })),
  };
}

export const chat = (index, input, output) =>
  span(index, "chat m", {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "m",
    "gen_ai.input.messages": input,
    "gen_ai.output.messages": [{ ...output, finish_reason: "stop" }],
  });

/** An OTLP JSON file of third-party spans, one for each `[question, answer]`. */
export function importedChat(turns) {
  const spans = turns.map(([question, answer], index) =>
    chat(index, [text("user", question)], text("assistant", answer)),
  );
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }).replaceAll('"m"', '"gpt-4o-mini"');
}
