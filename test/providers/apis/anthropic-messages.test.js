import { expect } from "chai";
import { anthropicMessages } from "../../../dist/src/providers/apis/anthropic-messages/api.js";
import { parsersOf, sse } from "../bodies.js";

describe("anthropic-messages", () => {
  const parse = parsersOf("anthropic-messages");

  it("takes later counts as totals, and null as unchanged", () => {
    const usage = {
      input_tokens: 50,
      cache_read_input_tokens: 800,
      cache_creation_input_tokens: 150,
      output_tokens: 1,
    };
    const body = sse(
      { type: "message_start", message: { usage } },
      { type: "message_delta", usage: { input_tokens: null, output_tokens: 7 } },
    );
    expect(parse.response(body).usage).to.eql({
      inputTokens: 1000,
      outputTokens: 7,
      cacheReadTokens: 800,
      cacheWriteTokens: 150,
    });
  });

  it("does not take a server tool for a tool call", () => {
    const block = { type: "server_tool_use", id: "s", name: "web_search", input: {} };
    const body = sse(
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: '{"q":1}' } },
      { type: "message_delta", delta: { stop_reason: "pause_turn" } },
    );
    const part = { type: "other", name: "server_tool_use", value: { ...block, input: { q: 1 } } };
    expect(parse.response(body).messages).to.eql([{ role: "assistant", parts: [part], finish_reason: "pause_turn" }]);
  });

  it("renders redacted thinking and server blocks as they came", () => {
    const content = [
      { type: "redacted_thinking", data: "opaque" },
      { type: "web_search_tool_result", tool_use_id: "s", content: [] },
    ];
    const { chunks } = anthropicMessages.renderResponse(parse.response({ content }), parse.request({}));
    expect(JSON.parse(chunks[0]).content).to.eql(content);
  });

  it("keeps a tool result's media and its error mark", () => {
    const image = { type: "image", source: { type: "url", url: "http://127.0.0.1/a.png" } };
    const result = { type: "tool_result", tool_use_id: "a", is_error: true, content: [image] };
    const response = [{ type: "uri", modality: "image", uri: image.source.url }];
    expect(parse.request({ messages: [{ role: "user", content: [result] }] }).messages).to.eql([
      { role: "tool", parts: [{ type: "tool_call_response", id: "a", response, wire: { isError: true } }] },
    ]);
  });

  it("counts a compaction's tokens, which the top-level counts leave out, but not an advisor's", () => {
    const iterations = [
      { type: "compaction", input_tokens: 9000, output_tokens: 300 },
      { type: "advisor_message", input_tokens: 70, output_tokens: 7 },
      { type: "message", input_tokens: 400, output_tokens: 20 },
    ];
    const { usage } = parse.response({ usage: { input_tokens: 400, output_tokens: 20, iterations } });
    expect(usage).to.eql({ inputTokens: 9400, outputTokens: 320 });
  });

  it("assembles a compaction, a fallback and an abandoned block as the SDK does", () => {
    const fallback = { type: "fallback", to: { model: "second" } };
    const summary = { content: "So far", encrypted_content: "opaque" };
    const body = sse(
      { type: "message_start", message: { model: "first" } },
      { type: "content_block_start", index: 0, content_block: { type: "compaction", content: null } },
      { type: "content_block_delta", index: 0, delta: { type: "compaction_delta", ...summary } },
      { type: "content_block_start", index: 1, content_block: fallback },
      { type: "content_block_start", index: 2, content_block: { type: "tool_use", id: "c", name: "pay", input: {} } },
      { type: "content_block_stop", index: 2, incomplete: true },
    );
    const { model, messages } = parse.response(body);
    expect(model).to.equal("second");
    expect(messages[0].parts.map(({ value }) => value)).to.eql([{ type: "compaction", ...summary }, fallback]);
  });

  for (const stop_reason of ["refusal", "pause_turn", "compaction", "server_timeout", "schema_enforcement_failed"]) {
    it(`never turns ${stop_reason} into a request to run the answer's tools`, () => {
      const content = [{ type: "tool_use", id: "c", name: "pay", input: {} }];
      const { chunks } = anthropicMessages.renderResponse(parse.response({ content, stop_reason }), parse.request({}));
      expect(JSON.parse(chunks[0])).to.include({ stop_reason });
    });
  }

  it("renders a call with its toolset", () => {
    const content = [{ type: "tool_use", id: "c", name: "click", toolset_name: "browser", input: {} }];
    const { chunks } = anthropicMessages.renderResponse(parse.response({ content }), parse.request({}));
    expect(JSON.parse(chunks[0]).content).to.eql(content);
  });
});
