/** Generates model calls, and the spans that several instrumentations would make of them. */
import fc from "fast-check";
import { chat, rateLimited } from "./scripted-session.js";
import { assistant, call, genAiChat, ours, span, text, user } from "./third-party-spans.js";

/** What the spans of one call have in common. */
export const EVIDENCE = ["nesting", "response id", "tool call id"];
export const NO_EVIDENCE = ["nothing", "mocked id", "call_0"];

/** Outermost first. Ours is always the innermost, since it sees the wire. */
const SCOPES = ["framework", "client", "sdk", "rewind-otel"];
const USAGE = { "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 100 };

/** Few times and few texts, so that calls often overlap and are often equal. */
function callShape(links, maxSkewMs) {
  const reporter = fc.record({ skewMs: fc.integer({ min: -maxSkewMs, max: maxSkewMs }), hasId: fc.boolean() });
  return fc.record({
    at: fc.nat(30),
    ms: fc.nat(30),
    prompt: fc.constantFrom("Is it red?", "Is it big?"),
    answer: fc.constantFrom("Yes.", "No."),
    link: fc.constantFrom(...links),
    // One instrumentation sees every call. Without that, nothing could show that a mock repeats its id.
    scopes: fc.subarray(SCOPES).map((some) => SCOPES.filter((scope) => scope === "client" || some.includes(scope))),
    reporters: fc.array(reporter, { minLength: SCOPES.length, maxLength: SCOPES.length }),
    retries: fc.nat(2),
  });
}

/** Gives `spans` in any order, the numbers of the `calls`, and `callsOf(steps)`: the call of each answered step, sorted. */
export function reportedCalls(links, { maxSkewMs = 100 } = {}) {
  const shapes = fc.array(callShape(links, maxSkewMs), { minLength: 1, maxLength: 5 });
  return fc.tuple(shapes, fc.boolean()).chain(([calls, isWrapped]) => {
    const spans = calls.flatMap(spansOfCall);
    const all = isWrapped && calls.length > 1 ? wrap(spans) : spans;
    return fc.shuffledSubarray(all, { minLength: all.length }).map((shuffled) => ({
      spans: shuffled,
      calls: calls.map((_, number) => number),
      callsOf: (steps) => steps.flatMap((step) => (step.failure ? [] : step.span.attributes["test.call"])).sort(),
    }));
  });
}

function spansOfCall({ at, ms, prompt, answer, link, scopes, reporters, retries }, number) {
  const responseId = `chatcmpl-${number}abcdefgh`;
  const toolCallId = { "tool call id": `call_${number}abcdefgh`, call_0: "call_0" }[link];
  const spans = [];
  for (const [depth, scope] of scopes.entries()) {
    const { skewMs, hasId } = reporters[depth];
    // Beside other evidence, some spans have the response id and some do not.
    const partly = hasId && EVIDENCE.includes(link) ? responseId : undefined;
    const id = { "response id": responseId, "mocked id": "chatcmpl-mocked" }[link] ?? partly;
    const parent = link === "nesting" ? spans.at(-1) : undefined;
    const traceId = parent?.traceId ?? `${number + 1}${depth}`.padEnd(32, "a");
    const place = { traceId, parent, scope, at: at + skewMs, until: at + skewMs + ms };
    const known = { "test.call": number, "gen_ai.response.id": id };
    const parts = [text(answer), ...(toolCallId ? [call(toolCallId)] : [])];
    if (scope === "rewind-otel") {
      const track = `call ${number}`;
      for (let index = 0; index < retries; index++) spans.push(ours(rateLimited(), { ...place, track, index }));
      const toolCall = { id: toolCallId, type: "function", function: { name: "weather", arguments: "{}" } };
      const message = { role: "assistant", content: answer, tool_calls: toolCallId && [toolCall] };
      const body = { "rewind.response.body": JSON.stringify({ id, choices: [{ message }] }) };
      spans.push(ours(chat({ prompt, ...known, ...body }), { ...place, track, index: retries }));
    } else if (scope === "sdk" && link !== "tool call id") {
      spans.push(span(genAiChat(undefined, undefined, { ...USAGE, ...known }), place));
    } else {
      spans.push(span(genAiChat([user(prompt)], assistant(...parts), { ...USAGE, ...known }), place));
    }
  }
  return spans;
}

/** Puts all the spans under one that looks like a model call, and repeats the answer and the id of one of them. */
function wrap(spans) {
  const { attributes } = spans.findLast(({ scope }) => scope.name === "client");
  const wrapper = span({ ...attributes, "test.call": -1 }, { scope: "loop" });
  const { traceId, spanId } = wrapper;
  return [wrapper, ...spans.map((one) => ({ ...one, traceId, parentSpanId: one.parentSpanId ?? spanId }))];
}
