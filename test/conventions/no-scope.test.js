import { expect } from "chai";
import { assistant, call, genAiChat, stepOf, text, user } from "../support/third-party-spans.js";

const withoutScope = (attributes) => stepOf(attributes, { scope: "" });
const chat = (answer) => genAiChat([user("Hi")], answer, { "gen_ai.usage.total_tokens": 9 });

describe("spans that lost their scope in a backend", () => {
  it("are doubted wherever OpenLLMetry loses calls or their arguments", () => {
    expect(withoutScope(chat(assistant(call("c1", {})))).problem).to.include("loses tool calls");
    expect(withoutScope(chat(assistant(text("Wait")))).rebuilt.caveat).to.include("drops tool calls");
  });

  it("give a LangChain tool's result without its wrapper", () => {
    const output = { output: { type: "tool", tool_call_id: "c1", content: "17" } };
    const step = withoutScope({ "openinference.span.kind": "TOOL", "output.value": output });
    expect(step.rebuilt.tool).to.include({ callId: "c1", result: "17" });
  });
});
