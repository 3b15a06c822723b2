import { expect } from "chai";
import fc from "fast-check";
import { attributeLength } from "../../../dist/exporters/format/delta-values.js";
import { SegmentWriter } from "../../../dist/exporters/format/segment-writer.js";
import { answer, question, SCENARIOS, SYSTEM } from "../../bench/programs/conversation.js";
import { LONE_SURROGATES, read, relatedTexts, render, SEEDED, span, textOf, WHOLE_CHARACTERS } from "./fixtures.js";

const CHARACTERS = [...WHOLE_CHARACTERS, ...LONE_SURROGATES];
const text = textOf(CHARACTERS, 20);
const key = fc.oneof(text, fc.constantFrom("__proto__", "constructor", "toString", "hash", "0"));
const scalar = fc.oneof(text, fc.integer(), fc.double({ min: 0.001, max: 1e30, noNaN: true }), fc.boolean());
const mapOf = (values) => fc.array(fc.tuple(key, values), { maxLength: 3 }).map(Object.fromEntries);
const attributes = mapOf(fc.oneof(scalar, fc.constant(null), fc.array(scalar), mapOf(scalar)));
const nanos = fc.bigInt({ min: 0n, max: 2n ** 64n }).map(String);
const record = (fields, requiredKeys) => fc.record(fields, { requiredKeys, noNullPrototype: true });
const fields = record(
  {
    name: text,
    start: nanos,
    end: nanos,
    parentSpanId: fc.constant("3".repeat(16)),
    status: record({ code: fc.nat(2), message: text }, ["code"]),
    attributes,
    events: fc.array(record({ name: text, time: nanos, attributes }), { maxLength: 2 }),
    resource: attributes,
    scope: record({ name: text, version: text }, ["name"]),
  },
  ["attributes"],
);

describe("a written segment", () => {
  it("reads back as the same spans, with deltas or plain", () => {
    const shapes = fc.array(fields, { minLength: 1, maxLength: 4 });
    const property = fc.property(shapes, key, relatedTexts(CHARACTERS), fc.boolean(), (given, long, texts, plain) => {
      const spans = texts.map((value, index) => {
        const { attributes: short, ...rest } = given[index % given.length];
        return span({ ...short, [long]: value }, rest);
      });
      const segment = read(render(spans, { plain }));
      expect(segment.damage).to.equal(undefined);
      expect(segment.spans).to.eql(spans);
    });
    fc.assert(property, SEEDED);
  });

  it("gives each value and its length in any order of reading", () => {
    let withDeltas = 0;
    const picks = fc.array(fc.nat(), { minLength: 30, maxLength: 60 });
    const property = fc.property(relatedTexts(CHARACTERS), picks, (texts, order) => {
      const bytes = render(texts.map((body) => span({ body })));
      if (bytes.includes('"deltas"')) withDeltas++;
      const { spans } = read(bytes);
      for (const index of order.map((pick) => pick % texts.length)) {
        expect(attributeLength(spans[index], "body")).to.equal(texts[index].length);
        expect(spans[index].attributes.body).to.equal(texts[index]);
      }
    });
    fc.assert(property, SEEDED);
    expect(withDeltas).to.be.above(SEEDED.numRuns / 2);
  });

  it("holds every value whole when it is plain", () => {
    const spans = [span({ body: SYSTEM }), span({ body: `${SYSTEM}!` })];
    expect(render(spans).toString()).not.to.include(JSON.stringify(`${SYSTEM}!`));
    expect(render(spans, { plain: true }).toString()).to.include(JSON.stringify(`${SYSTEM}!`));
  });

  for (const [name, scenario] of Object.entries(SCENARIOS).filter(([, { stream }]) => !stream)) {
    it(`grows with the new text of two interleaved conversations (${name})`, () => {
      const histories = [[], []];
      const spans = Array.from({ length: 160 }, (_, turn) => {
        const history = histories[turn % 2];
        history.push(question(turn), answer(turn));
        return span({ body: JSON.stringify([scenario.system(turn), ...scenario.history(history)]) });
      });
      const distinct = SYSTEM.length + histories.flat().join("").length;
      expect(render(spans).length).to.be.below(distinct * 1.3);
    });
  }

  it("takes no line after a failed write, which may have left half of one", () => {
    let appends = 0;
    const append = () => {
      if (++appends === 2) throw new Error("disk full");
    };
    const writer = new SegmentWriter(append, { session: "s", role: "open" });
    expect(() => writer.write(span({}))).to.throw("disk full");
    expect(() => writer.seal()).to.throw("disk full");
    expect(appends).to.equal(2);
  });

  it("takes no line after its seal", () => {
    const writer = new SegmentWriter(() => {}, { session: "s", role: "open" });
    writer.seal();
    expect(() => writer.write(span({}))).to.throw("already sealed");
  });
});
