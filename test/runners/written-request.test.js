import { expect } from "chai";
import { forkSettings } from "../../dist/src/explore/edits.js";
import { dryRun } from "../../dist/src/runners/resend/one-call.js";
import { assistant, call, genAiChat, sessionOf, span, text, user } from "../support/third-party-spans.js";

const J = JSON.stringify;
const messages = [{ role: "user", content: "Hi" }];
const answer = { "llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": "Hello" };
const openInference = (more) => ({ "openinference.span.kind": "LLM", ...answer, ...more });
const FLAT = { "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Hi" };

function planned(attributes, edits = {}) {
  const session = sessionOf(span(attributes));
  return dryRun(session, session.steps[0], forkSettings(session.steps[0], edits, {}), { env: {} });
}

describe("a call from third-party spans, sent again with no agent", () => {
  const thinking = { type: "enabled", budget_tokens: 1024 };
  const BODIES = {
    openai: {
      model: "gpt-5-mini",
      input: "Hi",
      reasoning: { effort: "low" },
      tools: [{ type: "web_search" }],
      max_tool_calls: 2,
    },
    anthropic: {
      model: "claude-haiku-4-5",
      max_tokens: 2000,
      messages,
      thinking,
      tools: [{ type: "bash_20250124", name: "bash" }],
    },
  };
  for (const [vendor, body] of Object.entries(BODIES)) {
    it(`is the very body that a span of ${vendor} holds`, () => {
      const { request, adjustments } = planned(
        openInference({ "llm.system": vendor, "input.value": J({ ...body, stream: true }) }),
      );
      expect([request, adjustments]).to.eql([body, []]);
    });
  }

  it("has the settings that a span keeps beside its messages, and lists those that it cannot place", () => {
    const settings = { model: "gpt-4o", seed: 3, response_format: { type: "json_object" } };
    const parameters = J({ ...settings, _type: "openai-chat", stop: null, mystery: 1 });
    const { request, adjustments } = planned(openInference({ ...FLAT, "llm.invocation_parameters": parameters }));
    expect([request, adjustments.map(({ path }) => path)]).to.eql([{ ...settings, messages }, ["mystery"]]);
  });

  it("is written in its vendor's API, with the settings of the GenAI conventions", () => {
    const more = {
      "gen_ai.provider.name": "gcp.gemini",
      "gen_ai.request.seed": 3,
      "gen_ai.request.stop_sequences": ["."],
    };
    const { provider, request } = planned(genAiChat([user("Hi")], [assistant(text("Hello"))], more), {
      unset: ["tools"],
    });
    expect([provider, request.generationConfig]).to.eql(["gemini", { seed: 3, stopSequences: ["."] }]);
  });

  it("is refused when the span may have lost the tools, until the user says what they were", () => {
    const lost = genAiChat([user("Hi")], [assistant(call("c"))]);
    const called = { "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "weather" };
    for (const attributes of [lost, openInference({ ...FLAT, ...called })])
      expect(() => planned(attributes)).to.throw("kept no tool definitions");
    const tools = [{ type: "function", function: { name: "weather" } }];
    expect(planned(lost, { set: { tools } }).request.tools).to.eql(tools);
  });
});
