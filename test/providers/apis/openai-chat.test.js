import { expect } from "chai";
import { openaiChat } from "../../../dist/src/providers/apis/openai-chat/api.js";
import { parsersOf, sse, text } from "../bodies.js";

describe("openai-chat", () => {
  const parse = parsersOf("openai-chat");
  const streamed = (...deltas) => parse.response(sse(...deltas.map((delta) => ({ choices: [{ delta }] })))).messages[0];
  const whole = (message, reason) => parse.response({ choices: [{ message, finish_reason: reason }] }).messages[0];
  const fragment = (index, id, name, piece) => ({ tool_calls: [{ index, id, function: { name, arguments: piece } }] });
  const argumentsOf = (message) => message.parts.map((part) => part.arguments);

  it("joins the interleaved fragments of parallel calls", () => {
    const message = streamed(
      fragment(0, "a", "f", "["),
      fragment(1, "b", "f", "["),
      fragment(0, null, null, "1]"),
      fragment(1, "b", "f", "2]"),
    );
    expect(argumentsOf(message)).to.eql([[1], [2]]);
  });

  it("keeps apart calls that share an index, or have neither index nor id", () => {
    expect(argumentsOf(streamed(fragment(0, "a", "f", "[1]"), fragment(0, "b", "f", "[2]")))).to.eql([[1], [2]]);
    expect(argumentsOf(streamed(fragment(undefined, "", "f", "[1]"), fragment(undefined, "", "f", "[2]")))).to.eql([
      [1],
      [2],
    ]);
  });

  it("puts calls in the order of their indexes, and joins the pieces of an audio answer", () => {
    expect(argumentsOf(streamed(fragment(1, "b", "f", "[2]"), fragment(0, "a", "f", "[1]")))).to.eql([[1], [2]]);
    const piece = { data: "AA", transcript: "ha" };
    const { parts } = streamed({ audio: { id: "audio_1", ...piece } }, { audio: piece });
    expect(parts.map(({ value }) => value)).to.eql([{ id: "audio_1", data: "AAAA", transcript: "haha" }]);
  });

  it("lets the content decide the finish reason, unless the answer was cut by length", () => {
    expect(whole(fragment(0, "a", "f", "{}"), "stop").finish_reason).to.equal("tool_call");
    expect(whole({ refusal: "No." }, "stop").finish_reason).to.equal("content_filter");
    const cut = whole(fragment(0, "a", "f", '{"a'), "length");
    expect([cut.finish_reason, argumentsOf(cut)]).to.eql(["length", ['{"a']]);
  });

  it("reads each spelling of reasoning once", () => {
    const details = (fields) => [{ type: "reasoning.text", ...fields }];
    const thought = { type: "reasoning", content: "hmhm" };
    const nested = { content: [{ type: "thinking", thinking: [{ type: "text", text: "hm" }] }] };
    const repeated = { reasoning: "hm", reasoning_details: details({ text: "hm" }) };
    expect(streamed(nested, nested, { content: "4" }).parts).to.eql([thought, text("4")]);
    expect(streamed({ reasoning_content: "hm" }, { reasoning_content: "hm" }).parts).to.eql([thought]);
    expect(streamed(repeated, repeated, { reasoning_details: details({ signature: "s" }) }).parts).to.eql([
      { ...thought, signature: "s" },
    ]);
  });

  it("reads the error shapes of compatible servers", () => {
    expect(parse.response([{ error: { code: 400, message: "bad" } }]).error).to.eql({ type: "400", message: "bad" });
    expect(parse.response({ object: "error", type: "t", message: "bad" }).error).to.eql({ type: "t", message: "bad" });
    expect(parse.response({ error: "bad" }).error).to.eql({ message: "bad" });
    expect(parse.response(sse({ choices: [{ error: { message: "bad" } }] })).error).to.eql({ message: "bad" });
  });

  for (const [what, message, reason] of [
    ["a refusal", { refusal: "No." }, "stop"],
    ["a legacy call", { function_call: { name: "f", arguments: "{ }" } }, "function_call"],
    ["a custom call", { tool_calls: [{ id: "a", type: "custom", custom: { name: "f", input: "42" } }] }, "tool_calls"],
  ]) {
    it(`renders ${what} as it came`, () => {
      const answer = whole(message, reason);
      const render = (stream) =>
        openaiChat.renderResponse({ messages: [answer], usage: {} }, parse.request({ stream })).chunks.join("");
      const [choice] = JSON.parse(render(false)).choices;
      expect(choice.message).to.deep.include({ content: null, ...message });
      expect(choice.finish_reason).to.equal(reason);
      expect(parse.response(render(true)).messages).to.eql([answer]);
    });
  }

  it("streams usage only on request", () => {
    const response = { messages: [whole({ content: "hi" }, "stop")], usage: { inputTokens: 1, outputTokens: 2 } };
    const usageFor = (options) =>
      parse.response(
        openaiChat.renderResponse(response, parse.request({ stream: true, stream_options: options })).chunks.join(""),
      ).usage;
    expect(usageFor(undefined)).to.eql({});
    expect(usageFor({ include_usage: true })).to.eql(response.usage);
  });
});
