import { expect } from "chai";
import fc from "fast-check";
import { diffText } from "../../../dist/exporters/format/delta.js";
import { LONE_SURROGATES, relatedTexts, SEEDED, WHOLE_CHARACTERS } from "./fixtures.js";

function piecesOf(base, target) {
  return diffText(base, target).map((op) => (typeof op === "string" ? op : base.slice(op[0], op[0] + op[1])));
}

function forEachEdit(characters, check) {
  const property = fc.property(relatedTexts(characters), (texts) => {
    for (const [index, target] of texts.slice(1).entries()) check(texts[index], target);
  });
  fc.assert(property, SEEDED);
}

describe("a delta", () => {
  it("rebuilds any text from its base", () => {
    forEachEdit([...WHOLE_CHARACTERS, ...LONE_SURROGATES], (base, target) => {
      expect(piecesOf(base, target).join("")).to.equal(target);
    });
  });

  it("never splits a character", () => {
    forEachEdit(WHOLE_CHARACTERS, (base, target) => {
      expect(piecesOf(base, target).filter((piece) => !piece.isWellFormed())).to.eql([]);
    });
  });

  it("inserts a whole emoji when only one half of it changed", () => {
    const [before, after] = ["x".repeat(40), "y".repeat(40)];
    for (const emoji of ["😁", "🈀"]) {
      expect(diffText(`${before}😀${after}`, before + emoji + after)).to.eql([[0, 40], emoji, [42, 40]]);
    }
  });
});
