import { expect } from "chai";
import fc from "fast-check";
import { withoutWire } from "../../dist/src/providers/messages.js";
import { APIS } from "../../dist/src/providers/registry.js";
import { onText, parsersOf, sse, text } from "./bodies.js";

const IMAGE = "data:image/png;base64,AAAA";
const schema = { type: "object" };
const ARGUMENTS = '{ "city": "Oslo" }';

const CONVERSATIONS = {
  "openai-chat": {
    max_completion_tokens: 9,
    tools: [{ type: "function", function: { name: "weather", parameters: schema } }],
    messages: [
      { role: "developer", content: "Be brief." },
      { role: "user", content: [{ type: "image_url", image_url: { url: IMAGE } }] },
      {
        role: "assistant",
        content: "Looking.",
        tool_calls: [
          { id: "a", function: { name: "weather", arguments: ARGUMENTS } },
          { id: "b", function: { name: "time", arguments: "" } },
        ],
      },
      { role: "tool", tool_call_id: "a", content: "rain" },
      { role: "tool", tool_call_id: "b", content: [{ type: "text", text: "noon" }] },
      { role: "user", content: "And?" },
    ],
  },
  "openai-responses": {
    max_output_tokens: 9,
    tools: [{ type: "function", name: "weather", description: null, parameters: schema }],
    instructions: "Be brief.",
    input: [
      { role: "user", content: [{ type: "input_image", image_url: IMAGE }] },
      { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text: "Looking." }] },
      { type: "function_call", id: "fc_1", call_id: "a", name: "weather", arguments: ARGUMENTS },
      { type: "function_call", call_id: "b", name: "time", arguments: "{}" },
      { type: "function_call_output", call_id: "a", output: "rain" },
      { type: "function_call_output", call_id: "b", output: [{ type: "input_text", text: "noon" }] },
      { role: "user", content: "And?" },
    ],
  },
  "anthropic-messages": {
    max_tokens: 9,
    tools: [{ name: "weather", input_schema: schema }],
    system: [{ type: "text", text: "Be brief.", cache_control: { type: "ephemeral" } }],
    messages: [
      { role: "user", content: [{ type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } }] },
      {
        role: "assistant",
        content: [
          { type: "text", text: "Looking." },
          { type: "tool_use", id: "a", name: "weather", input: { city: "Oslo" } },
          { type: "tool_use", id: "b", name: "time", input: {} },
        ],
      },
      {
        role: "user",
        content: [
          { type: "tool_result", tool_use_id: "a", content: "rain" },
          { type: "tool_result", tool_use_id: "b", content: [{ type: "text", text: "noon" }] },
          { type: "text", text: "And?" },
        ],
      },
    ],
  },
};

describe("every provider", () => {
  for (const [api, body] of Object.entries(CONVERSATIONS)) {
    it(`${api} reads the shared conversation as the same neutral messages`, () => {
      const request = parsersOf(api).request(body);
      expect(request.maxTokens).to.equal(9);
      expect(request.tools).to.eql([{ name: "weather", parameters: schema }]);
      expect(withoutWire(request.messages)).to.eql([
        { role: "system", parts: [text("Be brief.")] },
        { role: "user", parts: [{ type: "blob", modality: "image", mime_type: "image/png", content: "AAAA" }] },
        {
          role: "assistant",
          parts: [
            text("Looking."),
            { type: "tool_call", id: "a", name: "weather", arguments: { city: "Oslo" } },
            { type: "tool_call", id: "b", name: "time", arguments: {} },
          ],
        },
        { role: "tool", parts: [{ type: "tool_call_response", id: "a", response: "rain" }] },
        { role: "tool", parts: [{ type: "tool_call_response", id: "b", response: "noon" }] },
        { role: "user", parts: [text("And?")] },
      ]);
    });
  }

  for (const [api, usage] of [
    ["openai-chat", { prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 800 } }],
    ["openai-chat", { prompt_tokens: 1000, prompt_cache_hit_tokens: 800, prompt_cache_miss_tokens: 200 }],
    ["openai-responses", { input_tokens: 1000, input_tokens_details: { cached_tokens: 800 } }],
    ["anthropic-messages", { input_tokens: 200, cache_read_input_tokens: 800, cache_creation_input_tokens: null }],
  ]) {
    it(`${api} counts ${Object.keys(usage)[1]} once, and invents no other count`, () => {
      expect(parsersOf(api).response({ usage }).usage).to.eql({ inputTokens: 1000, cacheReadTokens: 800 });
    });
  }

  const words = `type role content messages input output choices delta message index tool_calls function arguments name
    usage error item response tools text thinking tool_use tool_result message_start content_block_start content_block
    content_block_delta response.output_text.delta response.output_item.added function_call reasoning __proto__`;
  const word = fc.constantFrom(...words.split(/\s+/));
  const garbled = fc.object({ key: word, values: [word, fc.constantFrom(null, -1, 0, 4e9, true, "")], maxDepth: 4 });
  const anyBody = fc.oneof(
    fc.string(),
    garbled.map((value) => JSON.stringify(value)),
    fc.array(garbled, { maxLength: 5 }).map((events) => sse(...events)),
  );
  for (const provider of APIS.map(({ id }) => onText(id))) {
    it(`${provider.id} does not throw on a body that it does not understand`, () => {
      const survives = fc.property(anyBody, (body) => {
        expect(provider.parseRequest(body).messages).to.be.an("array");
        expect(provider.parseResponse(body).messages).to.be.an("array");
      });
      fc.assert(survives, { seed: 2, numRuns: 1000 });
    });
  }
});
