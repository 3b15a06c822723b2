import { expect } from "chai";
import fc from "fast-check";
import { peekModel } from "../../dist/src/providers/peek-body.js";

describe("peekModel", () => {
  it("agrees with JSON.parse, whatever nested keys and text imitate the model", () => {
    const unit = fc.constantFrom('"', "\\", "{", "}", ",", ":", "model", '","model":"x"}', "é", "y".repeat(500));
    const string = fc.string({ unit, maxLength: 5 });
    const key = fc.oneof(fc.constant("model"), string);
    const { object } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        string,
        fc.constantFrom(1.5e-9, null, true),
        tie("object"),
        fc.array(tie("object"), { maxLength: 2 }),
      ),
      object: fc.dictionary(key, tie("value"), { maxKeys: 4 }),
    }));
    const agrees = fc.property(object, fc.constantFrom(0, 2), (body, indent) => {
      const expected = typeof body.model === "string" && body.model !== "" ? body.model : undefined;
      expect(peekModel(JSON.stringify(body, null, indent))).to.equal(expected);
    });
    fc.assert(agrees, { seed: 1, numRuns: 5000 });
  });

  it("reads only an end of the body when the model is there", () => {
    const notJson = `[${"?".repeat(5000)}]`;
    expect(peekModel(`{"max_tokens":5,"model":"first","messages":${notJson}}`)).to.equal("first");
    expect(peekModel(`{"messages":${notJson},"model":"last","stream":true}`)).to.equal("last");
  });
});
