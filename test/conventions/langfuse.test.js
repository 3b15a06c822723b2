import { expect } from "chai";
import { withoutWire } from "../../dist/src/providers/messages.js";
import { assistant, call, result, stepOf, system, text, user } from "../support/third-party-spans.js";

function observed(fields, type = "generation") {
  const entries = Object.entries({ type, ...fields }).map(([key, value]) => [`langfuse.observation.${key}`, value]);
  return stepOf(Object.fromEntries(entries));
}

const answersOf = (step) => withoutWire(step.modelResponse().messages).map(({ parts }) => parts);
const historyOf = (step) => withoutWire(step.modelRequest().messages);
const toolsOf = (step) => step.rebuilt.kept.tools && step.modelRequest().tools.map(({ name }) => name);

const input = [{ role: "user", content: "Hi" }];
const PYTHON = { "model.parameters": { temperature: 1, max_tokens: "Infinity", presence_penalty: 0 } };
const BARE_TEXT_KEEPERS = {
  "Python's chat stream": { ...PYTHON, "metadata.finish_reason": '"stop"' },
  "JavaScript's chat stream": { "model.parameters": { stream: true, response_format: "" } },
  "JavaScript's Responses": { "model.parameters": { parallel_tool_calls: true }, "metadata.status": "completed" },
};
const message = { id: "msg_1", type: "message", role: "assistant", content: [{ type: "output_text", text: "Wait" }] };
const item = { id: "fc_1", type: "function_call", call_id: "c1", name: "weather", arguments: '{"city":"Paris"}' };

describe("Langfuse observations", () => {
  it("refuses an output of unknown shape, whatever the app's own metadata says", () => {
    const outputs = [{ result: "Hello", latency: 3 }, [{ role: "assistant" }, { role: "assistant" }], ["Hello"], {}];
    for (const more of [{}, { "metadata.status": "completed" }, { "metadata.finish_reason": "stop" }]) {
      for (const output of outputs) {
        expect(observed({ input, output, ...more }).problem, JSON.stringify(output)).to.include(
          "shape that is not known",
        );
      }
    }
  });

  it("serves JSON as the model's own words where a wrapper keeps bare text", () => {
    for (const [name, fields] of Object.entries(BARE_TEXT_KEEPERS)) {
      for (const output of ['{"result": "Hello"}', '{"role": "assistant", "content": "an example"}', "[1, 2]"]) {
        const step = observed({ input, output, ...fields });
        expect([step.problem, answersOf(step)], name).to.eql([undefined, [[text(output)]]]);
      }
    }
  });

  it("refuses a placeholder, and an answer that lacks some of its choices", () => {
    const said = (content) => ({ role: "assistant", content });
    for (const output of ["<failed to serialize>", said("See @@@langfuseMedia:type=image/png|id=1|source=bytes@@@")]) {
      expect(observed({ input, output }).problem).to.include("placeholder");
    }
    const two = { input, "model.parameters": { n: 2 } };
    expect(observed({ ...two, output: said("A") }).problem).to.include("some of 2 choices");
    expect(answersOf(observed({ ...two, output: [said("A"), said("B")] }))).to.eql([[text("A")], [text("B")]]);
  });

  it("reads the calls and the finish reason of Python's chat stream", () => {
    const fields = { input, ...BARE_TEXT_KEEPERS["Python's chat stream"] };
    const tool_calls = [{ id: "c1", function: { name: "weather", arguments: item.arguments } }];
    expect(answersOf(observed({ ...fields, output: { role: "assistant", tool_calls } }))).to.eql([[call("c1")]]);
    const cut = observed({ ...fields, output: "Hel", "metadata.finish_reason": '"length"' });
    expect(cut.modelResponse().messages[0].finish_reason).to.equal("length");
    expect(cut.keptFields().parameters).to.eql({ temperature: 1, presence_penalty: 0 });
  });

  it("reads Python's Responses calls, whole or streamed", () => {
    const items = [{ role: "system", content: "Be brief" }, ...input];
    const streamed = { "metadata.status": '"completed"', "metadata.instructions": '"Be brief"' };
    for (const more of [{}, streamed]) {
      const given = { input: items, tools: [{ type: "function", name: "weather" }] };
      const step = observed({ ...PYTHON, ...more, input: given, output: [message, item] });
      expect([historyOf(step), toolsOf(step)]).to.eql([[system("Be brief"), user("Hi")], ["weather"]]);
      expect([step.problem, answersOf(step)]).to.eql([undefined, [[text("Wait"), call("c1")]]]);
    }
    const cut = observed({ input, output: message, "metadata.incomplete_details": { reason: "max_output_tokens" } });
    expect(cut.modelResponse().messages[0].finish_reason).to.equal("length");
    const cited = { ...message, content: [{ ...message.content[0], annotations: [{ type: "url_citation" }] }] };
    expect(observed({ input, output: cited }).problem).to.include("annotations");
    expect(historyOf(observed({ ...PYTHON, input: "Hi", output: message }))).to.eql([user("Hi")]);
  });

  it("reads Anthropic's response as a response, and not as an item", () => {
    const content = [{ type: "tool_use", id: "c1", name: "weather", input: { city: "Paris" } }];
    const step = observed({ input, output: { ...message, content, stop_reason: "max_tokens" } });
    expect([answersOf(step), step.modelResponse().messages[0].finish_reason]).to.eql([[[call("c1")]], "length"]);
  });

  it("reads what the LangChain handlers write", () => {
    const asked = {
      role: "assistant",
      content: "",
      tool_calls: [{ id: "c1", name: "weather", args: { city: "Paris" } }],
    };
    const definition = { role: "tool", content: { type: "function", function: { name: "weather" } } };
    const output = { ...asked, invalid_tool_calls: [{ id: "c2", name: "weather", args: "{oops" }] };
    const python = observed({
      input: [...input, asked, { role: "tool", content: "17", tool_call_id: "c1" }, definition],
      output,
    });
    expect([historyOf(python), toolsOf(python)]).to.eql([
      [user("Hi"), assistant(call("c1")), result("c1")],
      ["weather"],
    ]);
    expect(answersOf(python)[0].map(({ id }) => id)).to.eql(["c1", "c2"]);

    const messages = [...input, asked, { role: "weather", content: "17", additional_kwargs: {} }];
    const js = observed({ input: { messages, tools: [definition.content] }, output: "Mild" });
    expect(historyOf(js).at(-1)).to.eql({ role: "tool", parts: [{ type: "tool_call_response", response: "17" }] });

    const spoken = { role: "assistant", content: "Hello", additional_kwargs: { audio: { id: "a1" } } };
    expect(observed({ input, output: spoken }).problem).to.include("audio");

    const returned = { type: "tool", content: "17", tool_call_id: "c1" };
    const tool = observed({ input: {}, output: returned, "metadata.tool_call_id": '"c1"' }, "tool");
    expect(tool.rebuilt.tool).to.include({ callId: "c1", result: "17" });
  });

  it("reads what the server kept of other instrumentations' spans, and doubts what may have lost calls", () => {
    const converted = { input, "metadata.attributes": {} };
    const calls = [{ toolCallId: "c1", toolName: "weather", input: item.arguments }];
    expect(answersOf(observed({ ...converted, output: calls }))).to.eql([[call("c1")]]);
    const both = observed({
      ...converted,
      output: { role: "assistant", content: "Wait", tool_calls: JSON.stringify(calls) },
    });
    expect([answersOf(both), both.rebuilt.caveat]).to.eql([[[text("Wait"), call("c1")]], undefined]);

    const said = (finishReason) => observed({ ...converted, output: "Wait", "model.parameters": { finishReason } });
    expect(said(null).rebuilt.caveat).to.include("drops tool calls");
    expect([said("stop").rebuilt.caveat, said("stop").problem]).to.eql([undefined, undefined]);
    expect(said("tool-calls").problem).to.include("loses tool calls");
  });

  it("takes messages without tools for a call that had none only from the wrapper", () => {
    const fields = { input: { messages: input }, output: "Hello" };
    expect(toolsOf(observed(fields))).to.equal(false);
    expect(toolsOf(observed({ ...fields, "model.parameters": { response_format: "" } }))).to.eql([]);
  });

  it("counts each token once in every form of usage", () => {
    const forms = [
      { input: 20, input_cached_tokens: 80, output: 30, total: 130 },
      { input: 20, input_cache_read: 80, input_priority: 20, output: 30, output_priority: 30 },
      { input: "20", input_cached_tokens: "80", output: "30" },
      { input: 100, "prompt_details.cache_read": 80, output: 30 },
      { input_tokens: 15, cache_read_input_tokens: 80, cache_creation_input_tokens: 5, output_tokens: 30 },
      { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 80 }, completion_tokens: 30 },
      { prompt_tokens: 100, cache_read_input_tokens: 80, completion_tokens: 30 },
      { input_tokens: 100, input_tokens_details: { cached_tokens: 80 }, output_tokens: 30 },
    ];
    for (const usage_details of forms) {
      const expected = { inputTokens: 100, cacheReadTokens: 80, outputTokens: 30 };
      expect(observed({ usage_details }).usage, JSON.stringify(usage_details)).to.include(expected);
    }
  });
});
