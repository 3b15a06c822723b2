import { expect } from "chai";
import fc from "fast-check";
import { attributeEquals } from "../../../dist/exporters/format/delta-values.js";
import { LONE_SURROGATES, read, relatedTexts, render, SEEDED, span, textOf, WHOLE_CHARACTERS } from "./fixtures.js";

const CHARACTERS = [...WHOLE_CHARACTERS, ...LONE_SURROGATES];
const stored = (bodies) => render(bodies.map((body) => span({ body })));
const bodiesOf = (bytes) => read(bytes).spans.map(({ attributes }) => attributes.body);

const ENVELOPES = {
  "Chat Completions": (content) => {
    const choices = [{ index: 0, delta: { content }, logprobs: null, finish_reason: null }];
    const event = { id: "chatcmpl-C4f7Qw1ZxY9aB3dE", object: "chat.completion.chunk", model: "gpt-4o-mini", choices };
    return `data: ${JSON.stringify(event)}\n\n`;
  },
  Responses: (delta, sequence_number) => {
    const type = "response.output_text.delta";
    const event = { type, sequence_number, item_id: `msg_${"68af".repeat(12)}`, output_index: 0, delta, logprobs: [] };
    return `event: ${type}\r\ndata: ${JSON.stringify(event)}\r\n\r\n`;
  },
  "lines of JSON": (content) =>
    `${JSON.stringify({ model: "llama3.2", created_at: "2026-01-01", message: { role: "assistant", content }, done: false })}\n`,
};

describe("a stream in a segment", () => {
  for (const [name, envelope] of Object.entries(ENVELOPES)) {
    it(`takes under a quarter of its size, as ${name}`, () => {
      const stream = Array.from({ length: 1000 }, (_, index) => envelope((index * 7919).toString(36), index)).join("");
      const bytes = stored([stream]);
      expect(bytes.length).to.be.below(stream.length / 4);
      expect(bodiesOf(bytes)).to.eql([stream]);
    });
  }

  it("is read back exactly, whatever its envelopes and pieces", () => {
    const piece = fc.tuple(fc.nat(2), textOf(CHARACTERS, 8));
    const envelopes = fc.array(textOf(CHARACTERS, 120), { minLength: 3, maxLength: 3 });
    const property = fc.property(envelopes, fc.array(piece, { maxLength: 60, size: "max" }), (around, pieces) => {
      const stream = pieces.map(([which, text]) => `data: ${text}${around[which]}\n`).join("");
      expect(bodiesOf(stored([stream]))).to.eql([stream]);
    });
    fc.assert(property, SEEDED);
  });
});

describe("comparing a stored value without expanding it", () => {
  it("accepts only the very text, and a refused text is never served", () => {
    const property = fc.property(relatedTexts(CHARACTERS), fc.nat(), (texts, at) => {
      const { spans } = read(stored(texts));
      for (const [index, text] of texts.entries()) {
        const changed = `${text.slice(0, at % text.length)}#${text.slice((at % text.length) + 1)}`;
        const verdicts = [changed, `${text}a`, text, changed].map((one) => attributeEquals(spans[index], "body", one));
        expect(verdicts).to.eql([false, false, true, false]);
      }
      expect(spans.map(({ attributes }) => attributes.body)).to.eql(texts);
    });
    fc.assert(property, SEEDED);
  });
});
