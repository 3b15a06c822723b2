import { expect } from "chai";
import fc from "fast-check";
import { textOf, withoutWire } from "../../dist/src/providers/messages.js";
import { onText } from "./bodies.js";

const [chat, responses, anthropic] = ["openai-chat", "openai-responses", "anthropic-messages"].map((api) =>
  onText(api),
);
const RUNS = { seed: 6, numRuns: 150 };
const words = fc.string({ unit: "binary", minLength: 1, maxLength: 12 });
const record = (fields, requiredKeys) => fc.record(fields, { requiredKeys, noNullPrototype: true });
const text = (content) => ({ type: "text", content });
const said = (role, content) => ({ role, parts: [text(content)] });
const result = (id, response) => ({ role: "tool", parts: [{ type: "tool_call_response", id, response }] });
const call = (id, city = "Paris") => ({ type: "tool_call", id, name: "weather", arguments: { city } });
const PICTURE = { type: "blob", modality: "image", mime_type: "image/png", content: "AAAA" };
const media = fc.subarray([PICTURE, { type: "uri", modality: "image", uri: "http://127.0.0.1:9/a.png" }]);
const round = record({ question: words, media, answer: words, results: fc.array(words, { maxLength: 3 }) });
const history = fc
  .tuple(fc.option(words), fc.array(round, { minLength: 1, maxLength: 3 }))
  .map(([system, rounds]) => [
    ...(system === null ? [] : [said("system", system)]),
    ...rounds.flatMap(({ question, media, answer, results }, turn) => [
      { role: "user", parts: [text(question), ...media] },
      { role: "assistant", parts: [text(answer), ...results.map((city, at) => call(`c${turn}_${at}`, city))] },
      ...results.map((response, at) => result(`c${turn}_${at}`, response)),
    ]),
  ]);
const request = record(
  {
    model: fc.constantFrom("gpt-5", "llama3"),
    stream: fc.boolean(),
    messages: history,
    tools: fc.constant([{ name: "weather", description: "Sky", parameters: { type: "object" } }]),
    maxTokens: fc.integer({ min: 1, max: 9000 }),
    temperature: fc.constantFrom(0, 0.5),
    toolChoice: fc.constantFrom("auto", "none", "required", { name: "weather" }),
    jsonFormat: fc.constant({ schema: { type: "object" } }),
  },
  ["model", "stream", "messages", "tools", "maxTokens"],
);

const rendered = (provider, messages, more) =>
  JSON.parse(provider.renderRequest({ model: "m", stream: false, tools: [], messages, ...more }).body);
const edited = (provider, body, edit) => JSON.parse(provider.editRequest(JSON.stringify(body), edit));
const set = (index, text) => ({ op: "set", index, text });

/** What an edit means, said in neutral messages. */
function expectedAfter(messages, { system, messages: [change, insertion] }) {
  const after = structuredClone(messages);
  if (system !== undefined && after[0].role === "system") after[0] = said("system", system);
  const [part] = after[change.index].parts;
  part[part.type === "text" ? "content" : "response"] = change.text;
  const place = after.findIndex(({ role }, at) => at > insertion.after && role !== "tool" && role !== "system");
  after.splice(place < 0 ? after.length : place, 0, said("user", insertion.text));
  return system !== undefined && after[0].role !== "system" ? [said("system", system), ...after] : after;
}

for (const provider of [chat, responses, anthropic]) {
  describe(`${provider.id} requests`, () => {
    const messagesOf = (body) => withoutWire(provider.parseRequest(JSON.stringify(body)).messages);

    it("reads back what it rendered", () => {
      const property = fc.property(request, (given) => {
        const { path, body } = provider.renderRequest(given);
        expect(provider.match("POST", new URL(`http://127.0.0.1/v1${path}`)).path).to.equal(path);
        const { streamUsage, ...read } = provider.parseRequest(body);
        delete read.jsonFormat?.name;
        expect(streamUsage).not.to.equal(false);
        expect(read).to.deep.equal(given);
      });
      fc.assert(property, RUNS);
    });

    it("makes all edits against the first numbering, and nothing else", () => {
      const settings = record({ system: words, model: words, maxTokens: fc.nat() }, []);
      const property = fc.property(request, settings, fc.nat(), fc.nat(), words, (given, chosen, a, b, text) => {
        const { body } = provider.renderRequest(given);
        const { length } = given.messages;
        const messages = [set(a % length, text), { op: "insert-user", after: (b % (length + 1)) - 1, text: "More" }];
        const edit = { ...chosen, messages };
        const { system: _, ...fields } = chosen;
        expect(provider.parseRequest(provider.editRequest(body, edit))).to.deep.equal({
          ...provider.parseRequest(body),
          ...fields,
          messages: expectedAfter(given.messages, edit),
        });
      });
      fc.assert(property, RUNS);
    });

    it("gives the same text for an edit that changes nothing", () => {
      const property = fc.property(request, (given) => {
        const body = JSON.stringify(JSON.parse(provider.renderRequest(given).body), null, 1);
        const messages = given.messages.map((message, at) => set(at, message.parts[0].response ?? textOf(message)));
        expect(provider.editRequest(body, { model: given.model, maxTokens: given.maxTokens, messages })).to.equal(body);
      });
      fc.assert(property, RUNS);
    });

    it("pairs calls and results whose ids are missing, invalid or repeated, and drops what is foreign", () => {
      const foreign = [
        { type: "reasoning", content: "Hm" },
        { type: "other", name: "search", value: {} },
      ];
      const body = rendered(provider, [
        { role: "assistant", parts: [...foreign, call(undefined), call("functions.weather:0"), call("call_0")] },
        result("functions.weather:0", { sky: "grey" }),
        said("user", "Hurry"),
        result(undefined, "first"),
        result("call_0", "third"),
        { role: "assistant", parts: [call("call_0")] },
        result("call_0", "again"),
        result("unasked", "stray"),
      ]);
      expect(messagesOf(body)).to.deep.equal([
        { role: "assistant", parts: [call("call_1"), call("call_2"), call("call_0")] },
        result("call_2", '{"sky":"grey"}'),
        result("call_1", "first"),
        result("call_0", "third"),
        said("user", "Hurry"),
        { role: "assistant", parts: [call("call_3")] },
        result("call_3", "again"),
        said("user", "stray"),
      ]);
    });

    it("keeps a picture that a tool returned", () => {
      const body = rendered(provider, [{ role: "assistant", parts: [call("c")] }, result("c", [text("See"), PICTURE])]);
      expect(JSON.stringify(body)).to.include("AAAA").and.include("See");
    });

    it("keeps unknown fields and long integers, and refuses a message that is not there", () => {
      const body = '{"model":"a","seed":12345678901234567891,"input":"x","messages":[{"role":"user","content":"x"}]}';
      expect(provider.editRequest(body, { model: "b" })).to.equal(body.replace('"a"', '"b"'));
      expect(() => provider.editRequest(body, { messages: [set(1, "y")] })).to.throw("There is no message 1");
      expect(() => provider.editRequest("", { model: "b" })).to.throw("no JSON body");
    });
  });
}

describe("what is particular to one API's requests", () => {
  it("chooses Chat Completions' key for the token limit", () => {
    const limited = (body) => edited(chat, body, { maxTokens: 5 });
    expect(limited({ model: "gpt-5", max_tokens: 1 })).to.deep.equal({ model: "gpt-5", max_tokens: 5 });
    expect(limited({ model: "o3" })).to.deep.equal({ model: "o3", max_completion_tokens: 5 });
    expect(limited({ model: "llama3" })).to.deep.equal({ model: "llama3", max_tokens: 5 });
  });

  it("replaces a system prompt of several messages, or removes it", () => {
    const messages = ["developer", "system", "user"].map((role) => ({ role, content: role }));
    expect(edited(chat, { messages }, { system: "New" }).messages).to.deep.equal([
      { role: "developer", content: "New" },
      messages[2],
    ]);
    expect(edited(chat, { messages }, { system: "" }).messages).to.deep.equal([messages[2]]);
  });

  it("keeps Anthropic's cache marks, thinking first, and results in one message", () => {
    const cache_control = { type: "ephemeral" };
    const block = (text, more) => ({ type: "text", text, ...more });
    const thinking = { type: "thinking", thinking: "Hm", signature: "s" };
    const use = { type: "tool_use", id: "c", name: "weather", input: {} };
    const answer = { type: "tool_result", tool_use_id: "c", cache_control };
    const body = {
      system: [block("One"), block("Two", { cache_control })],
      messages: [
        { role: "assistant", content: [thinking, use] },
        { role: "user", content: [{ ...answer, content: "Failed", is_error: true }, block("Go on")] },
      ],
    };
    expect(edited(anthropic, body, { system: "New", messages: [set(1, "Wait"), set(2, "Sun")] })).to.deep.equal({
      system: [block("New", { cache_control })],
      messages: [
        { role: "assistant", content: [thinking, block("Wait"), use] },
        { role: "user", content: [{ ...answer, content: "Sun" }, block("Go on")] },
      ],
    });
    expect(rendered(anthropic, [])).to.include({ max_tokens: 4096 });
  });

  it("keeps a Responses input a string while it can, and replaces a message that is only referred to", () => {
    expect(edited(responses, { input: "a" }, { system: "s", messages: [set(0, "b")] })).to.deep.equal({
      input: "b",
      instructions: "s",
    });
    const { input } = edited(responses, { input: "a" }, { messages: [{ op: "insert-user", after: 0, text: "b" }] });
    expect(input.map(({ content }) => content)).to.deep.equal(["a", "b"]);
    const references = ["msg_1", "fc_1"].map((id) => ({ type: "item_reference", id }));
    const [message, kept] = edited(responses, { input: references }, { messages: [set(0, "New")] }).input;
    expect([message.content[0].text, kept]).to.deep.equal(["New", references[1]]);
  });

  it("never sends half a history to an API that cannot fetch the rest", () => {
    const continued = [[result("c", "Sun")], { previousResponseId: "resp_1" }];
    expect(rendered(responses, ...continued).input).to.deep.equal([
      { type: "function_call_output", call_id: "c", output: "Sun" },
    ]);
    for (const provider of [chat, anthropic]) expect(() => rendered(provider, ...continued)).to.throw("earlier turns");
  });
});
