import { expect } from "chai";
import fc from "fast-check";
import { textOf, toolCallsOf, withoutWire } from "../../dist/src/providers/messages.js";
import { onText, text } from "./bodies.js";
import { startSdkReader, summarise } from "./sdk-reader.js";

const words = fc.string({ unit: "binary", minLength: 1, maxLength: 40 });
const id = fc.uuid();
const record = (fields, requiredKeys) => fc.record(fields, { requiredKeys, noNullPrototype: true });
const upTo = (maxLength, item) => fc.array(item, { maxLength });
const reasoning = record({ type: fc.constant("reasoning"), content: words, signature: id }, ["type", "content"]);
const input = fc
  .dictionary(id, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 })
  .map((value) => JSON.parse(JSON.stringify(value)));
const call = record({ type: fc.constant("tool_call"), id, name: words, arguments: input });
const count = fc.nat(5000);
const usage = record(
  {
    inputTokens: fc.integer({ min: 10_000, max: 99_999 }),
    outputTokens: count,
    cacheReadTokens: count,
    cacheWriteTokens: count,
    reasoningTokens: count,
  },
  ["inputTokens", "outputTokens"],
);

/** Chat Completions has one field for each kind of part; the others keep any number, in any order. */
const PARTS = {
  "openai-chat": fc.tuple(upTo(1, reasoning), words.map(text), upTo(3, call)).map((groups) => groups.flat()),
  "anthropic-messages": fc.array(fc.oneof(reasoning, words.map(text), call), { minLength: 1, maxLength: 5 }),
  "openai-responses": fc.array(
    fc.oneof(
      fc.tuple(reasoning, id).map(([part, id]) => ({ ...part, id })),
      words.map(text),
      call,
    ),
    { minLength: 1, maxLength: 5 },
  ),
};

function responses(api) {
  const answer = fc.tuple(PARTS[api], fc.constantFrom("stop", "length", "content_filter")).map(([parts, reason]) => {
    const isCalling = reason !== "length" && parts.some((part) => part.type === "tool_call");
    return { role: "assistant", parts, finish_reason: isCalling ? "tool_call" : reason };
  });
  return record({
    id,
    model: id,
    messages: fc.array(answer, { minLength: 1, maxLength: api === "openai-chat" ? 2 : 1 }),
    usage,
  });
}

const answering = (...parts) => ({
  messages: [{ role: "assistant", parts }],
  usage: { inputTokens: 1, outputTokens: 1 },
});
const ask = (stream, question = "hi") => ({
  model: "m",
  stream,
  messages: [{ role: "user", parts: [text(question)] }],
  tools: [],
});
const SENTENCE = "Şemsiyeni al, yağmur yağıyor 🌧️ 雨です。";

for (const api of Object.keys(PARTS)) {
  describe(`${api} renderResponse`, () => {
    const { renderResponse, parseResponse } = onText(api);
    const roundTrip = (response, request) => parseResponse(renderResponse(response, request).chunks.join(""));
    let sdk;
    before(async () => {
      sdk = await startSdkReader();
    });
    after(() => sdk.close());

    it("is undone by parseResponse", () => {
      const undone = fc.property(responses(api), fc.boolean(), (response, stream) => {
        const parsed = roundTrip(response, ask(stream));
        expect({ ...parsed, messages: withoutWire(parsed.messages) }).to.eql(response);
      });
      fc.assert(undone, { seed: 3, numRuns: 300 });
    });

    it("is understood by the real SDK and its stream helper", async () => {
      const understood = fc.asyncProperty(responses(api), fc.boolean(), async (response, stream) => {
        expect(await sdk.read(api, renderResponse(response, ask(stream)))).to.eql(summarise(response));
      });
      await fc.assert(understood, { seed: 4, numRuns: 60 });
    });

    it("derives missing ids, the same each time and different for each call and turn", () => {
      const same = { type: "tool_call", name: "roll", arguments: {} };
      const idsFor = (question) =>
        toolCallsOf(roundTrip(answering(same, same), ask(true, question)).messages[0]).map((part) => part.id);
      expect(idsFor("one")).to.eql(idsFor("one"));
      expect(new Set([...idsFor("one"), ...idsFor("two")]).size).to.equal(4);
    });

    it("keeps the spelling of arguments until they are edited", () => {
      const part = { type: "tool_call", name: "f", arguments: { n: 1 }, wire: { argumentsText: '{ "n": 1.0 }' } };
      const sent = (sending) => roundTrip(answering(sending), ask(true)).messages[0].parts[0];
      expect(sent(part).wire.argumentsText).to.equal('{ "n": 1.0 }');
      expect(sent({ ...part, arguments: { n: 2 } }).arguments).to.eql({ n: 2 });
    });

    it("gives a growing prefix of the text wherever the stream is cut, with any line ends and comments", () => {
      const { chunks } = renderResponse(answering(text(SENTENCE)), ask(true));
      const body = chunks.join(": keep-alive\n\n").replaceAll("\n", "\r\n");
      const seen = new Set();
      for (let end = 0; end <= body.length; end++) {
        const [message] = parseResponse(body.slice(0, end)).messages;
        const sofar = message ? textOf(message) : "";
        expect(SENTENCE.startsWith(sofar) && sofar.isWellFormed()).to.equal(true);
        if (message?.finish_reason) expect(sofar).to.equal(SENTENCE);
        seen.add(sofar);
      }
      expect([...seen])
        .to.include(SENTENCE)
        .and.have.length.above(3);
    });

    it("sends an error alone as JSON, and after the text in a stream", () => {
      const error = { type: "overloaded", message: "Try later" };
      expect(roundTrip({ messages: [], usage: {}, error }, ask(true))).to.eql({ messages: [], usage: {}, error });
      const late = roundTrip({ ...answering(text("Well")), error }, ask(true));
      expect(late.error).to.eql(error);
      expect(withoutWire(late.messages)).to.eql([{ role: "assistant", parts: [text("Well")], finish_reason: "error" }]);
    });
  });
}
