import { setImmediate as tick } from "node:timers/promises";
import { expect } from "chai";
import { mapConcurrently } from "../../dist/src/base/concurrency.js";

describe("mapConcurrently", () => {
  const numbers = Array.from({ length: 100 }, (_, n) => n);

  it("gives the results in order, with at most 16 in progress", async () => {
    let running = 0;
    let most = 0;
    const results = await mapConcurrently(numbers, async (n) => {
      most = Math.max(most, ++running);
      await tick();
      running--;
      return n;
    });
    expect([results, most]).to.eql([numbers, 16]);
  });

  it("starts nothing after a failure, and waits for the work in progress", async () => {
    const calls = { started: 0, ended: 0 };
    const work = async (n) => {
      calls.started++;
      await tick();
      if (n === 0) throw new Error("first");
      await tick();
      calls.ended++;
    };
    expect(await mapConcurrently(numbers, work).catch(({ message }) => message)).to.equal("first");
    expect(calls).to.eql({ started: 16, ended: 15 });
  });
});
