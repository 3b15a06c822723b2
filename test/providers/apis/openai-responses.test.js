import { expect } from "chai";
import { openaiResponses } from "../../../dist/src/providers/apis/openai-responses/api.js";
import { withoutWire } from "../../../dist/src/providers/messages.js";
import { parsersOf, sse, text } from "../bodies.js";

describe("openai-responses", () => {
  const parse = parsersOf("openai-responses");
  const said = { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text: "Hi" }] };

  it("says when the server holds earlier turns", () => {
    expect(parse.request({ previous_response_id: "resp_1" }).previousResponseId).to.equal("resp_1");
    expect(parse.request({ conversation: { id: "conv_1" } }).conversationId).to.equal("conv_1");
  });

  it("gives no answer and no usage for a queued response", () => {
    expect(parse.response({ id: "resp_1", status: "queued", output: [], usage: null })).to.eql({
      id: "resp_1",
      messages: [],
      usage: {},
    });
  });

  it("reads a stream that resumes inside an item and ends in an error", () => {
    const delta = { type: "response.output_text.delta", output_index: 1, content_index: 0, delta: "ld" };
    const response = parse.response(sse(delta, { type: "error", code: "server_error", message: "Oops" }));
    expect(response.messages).to.eql([{ role: "assistant", parts: [text("ld")], finish_reason: "error" }]);
    expect(response.error).to.eql({ type: "server_error", message: "Oops" });
  });

  it("joins the deltas of each part, when a stream resumes after an item's first part", () => {
    const delta = (content_index, piece) => ({ type: "response.output_text.delta", content_index, delta: piece });
    const { messages } = parse.response(sse(delta(1, "a"), delta(1, "b"), delta(2, "c")));
    expect(messages[0].parts).to.eql([text("ab"), text("c")]);
  });

  it("keeps the streamed items when the last event has no output", () => {
    const end = { type: "response.completed", response: { status: "completed", output: [] } };
    const { messages } = parse.response(sse({ type: "response.output_item.done", output_index: 0, item: said }, end));
    expect(withoutWire(messages)).to.eql([{ role: "assistant", parts: [text("Hi")], finish_reason: "stop" }]);
  });

  it("resolves the item references that earlier answers explain, and keeps the others", () => {
    const post = (body) => ({ method: "POST", url: "/responses", body: JSON.stringify(body) });
    const unknown = { type: "item_reference", id: "msg_0" };
    const history = openaiResponses.keepsHistory.start();
    history.remember(post({}), Buffer.from(JSON.stringify({ id: "resp_1", output: [said] })), null);
    const request = history.withItems(post({ input: [{ id: "msg_1" }, unknown] }), () => false);
    expect(withoutWire(openaiResponses.parseRequest(request).messages)).to.eql([
      { role: "assistant", parts: [text("Hi"), { type: "other", name: "item_reference", value: unknown }] },
    ]);
  });

  it("renders a call's namespace, a message's phase and the usage details that apps read", () => {
    const call = { type: "function_call", call_id: "c", name: "find", namespace: "billing", arguments: "{}" };
    const body = { output: [{ ...said, phase: "commentary" }, call], usage: { input_tokens: 3, output_tokens: 1 } };
    const { chunks } = openaiResponses.renderResponse(parse.response(body), parse.request({}));
    const { output, usage } = JSON.parse(chunks[0]);
    expect([output[0].phase, output[1].namespace]).to.eql(["commentary", "billing"]);
    expect(usage).to.deep.include({ input_tokens_details: {}, output_tokens_details: {} });
  });
});
