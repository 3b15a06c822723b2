import { expect } from "chai";
import { goalTest } from "../../dist/src/explore/goals.js";

describe("goals", () => {
  const FENCED = 'Here:\n```json\n{"order": {"status": "refunded", "items": [42]}}\n```';
  const CASES = [
    [{ contains: "refunded" }, true],
    [{ contains: ["refunded", "sorry"] }, false],
    [{ regex: "^Here" }, true],
    [{ json: "order.status=refunded" }, true],
    [{ json: "$.order.items[0]=42" }, true],
    [{ json: "order.status=open" }, false],
    [{ json: "constructor.name=Object" }, false],
    [{ tool: "refund", contains: "Here" }, true],
    [{ tool: "track" }, false],
  ];
  for (const [goal, holds] of CASES) {
    it(`${JSON.stringify(goal)} is ${holds}`, async () => {
      expect(await goalTest(goal)({ text: FENCED, reached: (name) => name === "refund" })).to.equal(holds);
    });
  }

  it("refuses one that cannot be used", () => {
    for (const goal of [{}, { regex: "(" }, { json: "status" }, { contain: "x" }]) {
      expect(() => goalTest(goal))
        .to.throw()
        .with.property("code", "BAD_INPUT");
    }
  });
});
