import { expect } from "chai";
import {
  answerOf,
  assistant,
  call,
  genAiChat,
  result,
  sessionOf,
  span,
  stepOf,
  text,
  user,
} from "../../support/third-party-spans.js";

const ASK = [user("Weather?")];
const anthropic = (input, output, at) =>
  span(genAiChat(input, output), { at, scope: "@traceloop/instrumentation-anthropic" });
/** OpenLLMetry on Responses keeps only an answer's text, and the input as JSON text. */
const responses = (items, answer, at, until) =>
  span(genAiChat([user(JSON.stringify(items))], assistant(text(answer))), {
    at,
    until,
    scope: "@traceloop/instrumentation-openai",
  });
const QUESTION = { role: "user", content: "Weather?" };
const asked = (id) => ({ type: "function_call", call_id: id, name: "weather", arguments: '{"city":"Paris"}' });
const told = (id) => ({ type: "function_call_output", call_id: id, output: "17" });

describe("rebuilt answers", () => {
  it("restores emptied arguments from the next call, and refuses them without it", () => {
    const first = anthropic(ASK, assistant(call("c1", {})), 0);
    const session = sessionOf(
      first,
      anthropic([...ASK, assistant(call("c1")), result("c1")], assistant(text("Mild.")), 100),
    );
    expect(session.fidelity).to.equal("rebuilt");
    expect(answerOf(session.steps[0])).to.eql([call("c1")]);
    expect(session.steps[0].rebuilt.repaired).to.include("next call's input");

    const [alone] = sessionOf(first).steps;
    expect(alone.problem).to.include("loses tool calls");
    expect(answerOf(alone)[0].arguments).to.equal(undefined);
  });

  it("splits calls that a stream's span ran together", () => {
    const generation = (messages, output, at) =>
      span(
        {
          "langfuse.observation.type": "generation",
          "langfuse.observation.input": { messages },
          "langfuse.observation.output": output,
        },
        { at },
      );
    const calls = ["c1", "c2"].map((id) => ({ id, function: asked(id) }));
    const merged = generation([QUESTION], { tool_calls: [{ function: { name: "weather", arguments: "{}{}" } }] }, 0);
    const next = generation([QUESTION, { role: "assistant", content: "On it.", tool_calls: calls }], "Mild.", 100);
    expect(answerOf(sessionOf(merged, next).steps[0])).to.eql([text("On it."), call("c1"), call("c2")]);
    expect(sessionOf(merged).fidelity).to.equal("incomplete");
  });

  it("restores dropped calls, and says when the last answer cannot be confirmed", () => {
    const { steps } = sessionOf(
      responses([QUESTION], "", 0),
      responses([QUESTION, asked("c1"), told("c1")], "Mild.", 100),
    );
    expect(answerOf(steps[0])).to.eql([call("c1")]);
    expect(steps[0].rebuilt.kept).to.eql({ input: true, system: false, tools: false });
    expect(steps.map(({ problem }) => problem)).to.eql([undefined, undefined]);
    expect(steps[1].rebuilt.caveat).to.include("no later call confirms");
  });

  it("refuses a text whose dropped calls show only in their results", () => {
    const { steps } = sessionOf(responses([QUESTION], "On it.", 0), responses([told("c1")], "Mild.", 100));
    expect(steps[0].problem).to.include("loses tool calls");
  });

  it("gives equal calls their own repairs when they came in turn, and none when they came together", () => {
    const first = (at) => responses([QUESTION], "", at);
    const second = (id, at) => responses([QUESTION, asked(id), told(id)], "Mild.", at);
    const inTurn = sessionOf(first(0), second("c1", 100), first(200), second("c2", 300)).steps;
    expect([answerOf(inTurn[0]), answerOf(inTurn[2])]).to.eql([[call("c1")], [call("c2")]]);
    const together = sessionOf(first(0), first(5), second("c1", 100), second("c2", 110)).steps;
    for (const { problem } of together.slice(0, 2)) expect(problem).to.include("loses tool calls");
  });

  it("takes a signature, or the whole reasoning, from the next call's input", () => {
    const thought = { type: "reasoning", content: "Hmm." };
    const signed = { ...thought, signature: "sig" };
    const next = genAiChat([...ASK, assistant(signed, call("c1")), result("c1")], assistant(text("Mild.")));
    for (const kept of [assistant(thought, call("c1")), assistant(call("c1"))]) {
      const { steps } = sessionOf(span(genAiChat(ASK, kept)), span(next, { at: 100 }));
      expect(answerOf(steps[0])).to.eql([signed, call("c1")]);
    }
  });

  it("refuses an answer that is or may be wrong, and says why", () => {
    const fine = genAiChat(ASK, assistant(text("Mild.")));
    const prose = (length) => ({
      "ai.operationId": "ai.generateText.doGenerate",
      "ai.response.text": "x".repeat(length),
    });
    const cases = [
      ["OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", fine, { dropped: { attributes: 3 } }],
      [
        "OTEL_SPAN_EVENT_COUNT_LIMIT",
        fine,
        { dropped: { events: 1 }, events: [{ name: "gen_ai.choice", time: "1", attributes: {} }] },
      ],
      ["VALUE_LENGTH_LIMIT", { ...fine, "gen_ai.input.messages": JSON.stringify(ASK).slice(0, 30) }],
      ["VALUE_LENGTH_LIMIT", prose(1028)],
      ["MAX_CONTENT_BYTES", { ...fine, "anthropic.content.truncated": true }],
      ["the call failed", fine, { status: { code: 2, message: "429" } }],
      ["loses tool calls", { ...fine, "gen_ai.response.finish_reasons": "tool_calls" }],
      ["no answer", genAiChat(ASK, assistant(text("")))],
      ["server_tool_use", genAiChat(ASK, assistant({ type: "server_tool_use" }, text("Mild.")))],
      ["vectors", { ...fine, "gen_ai.operation.name": "embeddings" }],
    ];
    for (const [reason, ...given] of cases) expect(stepOf(...given).problem).to.include(reason);
    for (const whole of [fine, prose(777)]) expect(stepOf(whole).problem).to.equal(undefined);

    const cutJson = { ...fine, "gen_ai.input.messages": JSON.stringify([user("x".repeat(900))]).slice(0, 777) };
    expect(sessionOf(span(prose(777)), span(cutJson, { at: 100 })).steps[0].problem).to.include("cut at 777");
  });
});
