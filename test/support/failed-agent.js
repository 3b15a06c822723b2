import { chat, span, text } from "./imported-chat.js";

/** An OTLP JSON file: an agent that retrieved `document`, asked a model unless `early`, and failed with `error`. */
export function failedAgent({ name = "support", document = "Refunds take 5 days", error = "no order id", early } = {}) {
  const labelled = (index, name, kind, more) => span(index, name, { "openinference.span.kind": kind, ...more });
  const under = (parent, child) => ({ ...child, parentSpanId: parent.spanId });
  const agent = { ...labelled(0, name, "AGENT", { "session.id": "run" }), status: { code: 2, message: error } };
  const wrapper = under(agent, labelled(1, "RunnableSequence", "CHAIN"));
  const found = { "input.value": "refunds", "retrieval.documents.0.document.content": document, top_k: "3" };
  const retriever = under(wrapper, labelled(2, "policies", "RETRIEVER", found));
  const call = under(agent, chat(3, [text("user", "Where is it?")], text("assistant", "Soon.")));
  const spans = (early ? [agent] : [agent, wrapper, retriever, call]).map((one) => ({
    ...one,
    traceId: "b".repeat(32),
  }));
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
}
