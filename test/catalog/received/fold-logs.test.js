import { expect } from "chai";
import fc from "fast-check";
import { foldLogs } from "../../../dist/src/catalog/received/fold-logs.js";
import { logRecord, plainSpan } from "./spans.js";

describe("foldLogs", () => {
  const span = plainSpan("call", 0, { "gen_ai.system": "openai" });
  const messages = ["system be brief", "user again", "user again", "assistant no", "tool b", "tool a"];
  const batch = (texts) => texts.map((text, ordinal) => logRecord(span, ordinal, ...text.split(/ (.*)/)));
  const textsOf = ([{ events }]) => events.map(({ name, body }) => `${name.split(".")[1]} ${body.content}`);

  it("keeps the written order and repeated messages, however records are shuffled and resent", () => {
    const twice = [span, ...batch(messages), span, ...batch(messages)];
    const property = fc.property(fc.shuffledSubarray(twice, { minLength: twice.length }), (arrived) => {
      const folded = foldLogs(arrived);
      expect(folded).to.have.length(1);
      expect(textsOf(folded)).to.deep.equal(messages);
    });
    fc.assert(property, { seed: 4, numRuns: 50 });
  });

  it("orders records that were split over batches, and knows them when they are batched anew", () => {
    const [first, second] = [batch(messages.slice(0, 2)), batch(messages.slice(2))];
    expect(textsOf(foldLogs([...second, span, ...first, ...second]))).to.deep.equal(messages);
    expect(textsOf(foldLogs([...second, ...batch(messages), ...first, span]))).to.deep.equal(messages);
  });

  it("prefers a whole copy to a cut one, and leaves out records that have no span", () => {
    const cut = { ...span, attributes: { "gen_ai.system": "op" } };
    expect(foldLogs([cut, span])).to.deep.equal([span]);
    expect(foldLogs([span, cut])).to.deep.equal([span]);
    expect(foldLogs(batch(messages))).to.deep.equal([]);
  });
});
