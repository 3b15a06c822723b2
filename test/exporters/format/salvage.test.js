import { expect } from "chai";
import fc from "fast-check";
import { LOST, salvageSpans, wasRead } from "../../../dist/exporters/format/salvage.js";
import { fromLines, linesOf, read, relatedTexts, render, SEEDED, span } from "./fixtures.js";

const DAMAGES = {
  deleted: (lines, at) => lines.toSpliced(at, 1),
  cut: (lines, at) => lines.with(at, lines[at].slice(0, 90)),
  doubled: (lines, at) => lines.toSpliced(at, 0, lines[at]),
  swapped: (lines, at) => lines.toSpliced(at - 1, 2, lines[at], lines[at - 1]),
};

describe("reading past damage", () => {
  const spansOf = (texts, tracks) =>
    texts.map((body, at) =>
      span({ body, "rewind.track": `t${at % tracks}`, "rewind.index": Math.floor(at / tracks) }, { name: `${at}` }),
    );

  it("gives each span its own text, or marks what is lost, and never another line's", () => {
    const damages = fc.array(fc.tuple(fc.constantFrom(...Object.values(DAMAGES)), fc.nat()), {
      minLength: 1,
      maxLength: 3,
    });
    const shape = { tracks: fc.constantFrom(1, 2), isSealed: fc.boolean(), damages };
    const isTrue = (texts, { tracks, isSealed, damages }) => {
      const whole = linesOf(render(spansOf(texts, tracks))).slice(0, isSealed ? undefined : -1);
      const lines = damages.reduce(
        (lines, [harm, at]) => (lines[1] ? harm(lines, 1 + (at % (lines.length - 1))) : lines),
        whole,
      );
      const bytes = fromLines(lines);
      const verified = read(bytes).spans.length;
      for (const [at, { name, attributes, unverified }] of salvageSpans(bytes, verified).filter(wasRead).entries()) {
        const filled = attributes.body.replaceAll(LOST, (_, place) => texts[name][place]);
        expect([filled, unverified]).to.eql([texts[name], at >= verified || undefined]);
      }
    };
    fc.assert(fc.property(relatedTexts([..."abcdef "]), fc.record(shape), isTrue), SEEDED);
  });

  for (const [how, tracks, end] of [
    ["by its seal", 2],
    ["by the index of a killed run's spans", 1, -1],
  ]) {
    it(`loses only the text of a deleted line, ${how}`, () => {
      const [one, other] = ["abcdefghij", "0123456789"].map((text) =>
        [...text].map((mark) => mark.repeat(20)).join(""),
      );
      const texts = [one, other, `${other} more`, `${one} more`, `${one} more again`];
      const lines = DAMAGES.deleted(linesOf(render(spansOf(texts, tracks))).slice(0, end), 2);
      const bodies = salvageSpans(fromLines(lines)).map(({ attributes }) => attributes.body);
      expect(bodies).to.eql([one, `${LOST.repeat(other.length)} more`, texts[3], texts[4]]);
    });
  }
});
