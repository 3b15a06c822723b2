import { expect } from "chai";
import { modelContent } from "../../dist/src/conventions/gen-ai-content.js";
import { assistant, genAiChat, stepOf, text, user } from "../support/third-party-spans.js";

describe("the GenAI conventions", () => {
  const chat = (more) => stepOf(genAiChat([user("Hi")], assistant(text("Hello")), more));
  const reasonsOf = (step) => step.modelResponse().messages.map((message) => message.finish_reason);

  it("gives each choice the finish reason at its own position", () => {
    const step = chat({
      "gen_ai.output.messages": [assistant(text("Whole")), assistant(text("Cu"))],
      "gen_ai.response.finish_reasons": ["stop", "length"],
    });
    expect(reasonsOf(step)).to.eql(["stop", "length"]);
  });

  it("does not take an abnormal ending for a plain stop", () => {
    const endings = {
      model_length: "length",
      incomplete: "length",
      RECITATION: "content_filter",
      guardrail_intervened: "content_filter",
      MALFORMED_FUNCTION_CALL: "error",
      schema_enforcement_failed: "schema_enforcement_failed",
    };
    for (const [spelling, reason] of Object.entries(endings)) {
      expect(reasonsOf(chat({ "gen_ai.response.finish_reasons": [spelling] })), spelling).to.eql([reason]);
    }
  });

  it("knows when the history is on the server, or the system prompt in other storage", () => {
    const continued = chat({ "gen_ai.request.previous_response.id": "resp_1" });
    expect(continued.modelRequest().previousResponseId).to.equal("resp_1");
    expect(continued.rebuilt.kept.system).to.equal(true);
    expect(chat({ "gen_ai.system_instructions_ref": "s3://prompts/1.json" }).rebuilt.kept.system).to.equal(false);
  });

  it("reads the older names of vendors", () => {
    expect(chat({ "gen_ai.system": "az.ai.openai" }).vendor).to.equal("azure.ai.openai");
  });
});

describe("the tool definitions on a span", () => {
  it("give a built-in tool its own type", () => {
    const tools = [{ name: "f" }, { name: "web_search", builtIn: { type: "web_search", search_context_size: "low" } }];
    expect(JSON.parse(modelContent({ messages: [], tools })["gen_ai.tool.definitions"])).to.eql([
      { type: "function", name: "f" },
      { type: "web_search", name: "web_search", search_context_size: "low" },
    ]);
  });
});
