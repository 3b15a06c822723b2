import { setImmediate as tick } from "node:timers/promises";
import { expect } from "chai";
import { bisect } from "../../../dist/src/explore/blame/blame.js";
import { Evidence } from "../../../dist/src/explore/blame/evidence.js";
import { Budget } from "../../../dist/src/explore/budget.js";
import { blameTrial, blameTrials } from "../../bench/blame-trials.js";
import { rejection } from "../../support/library.js";

const USUAL = { length: 20, before: 0.6, after: 0.05 };

async function run(outcomeOf, { candidates = [0, 2, 4, 6], limits = {}, signal } = {}) {
  const evidence = new Evidence(candidates);
  const budget = new Budget(limits, 80);
  const rollOut = async (step) => ({ step, outcome: await outcomeOf(step) });
  const stop = await bisect({ evidence, budget, rollOut, signal });
  return { stop, rollouts: budget.rollouts, ...evidence.finding() };
}

describe("bisecting for the step to blame", () => {
  for (const concurrency of [1, 4]) {
    it(`names the planted step of 20 in 95 of 100 trials, ${concurrency} at a time`, async () => {
      const { right, rollouts } = await blameTrials(100, { ...USUAL, concurrency });
      expect(right).to.be.at.least(95);
      expect(Math.max(...rollouts)).to.be.at.most(80);
    });
  }

  it("is not told the rates, and tries few of many steps", async () => {
    const { step, steps, stoppedReason } = await blameTrial({
      length: 200,
      planted: 137,
      before: 1,
      after: 0,
      seed: 1,
    });
    expect([step, stoppedReason]).to.eql([137, "settled"]);
    expect(steps.length).to.be.below(25);
  });

  it("gives step numbers, and each tried step's chance with an interval", async () => {
    const { verdict, step, steps, rollouts } = await run((step) => (step <= 2 ? "reached" : "missed"));
    expect([verdict, step]).to.eql(["found", 2]);
    expect(rollouts).to.be.below(20);
    const [last, lost] = [2, 4].map((number) => steps.find((one) => one.step === number));
    expect([last.chance, last.interval[1], lost.chance, lost.interval[0]]).to.eql([1, 1, 0, 0]);
    expect(last.interval[0]).to.be.within(0.2, 0.8);
  });

  it("blames no step of a run that never had a chance, and the last of one that always had", async () => {
    expect(await run(() => "missed")).to.include({ verdict: "never", step: null });
    expect(await run(() => "reached")).to.include({ verdict: "found", step: 6 });
  });

  it("names no step on weak evidence, and lists the suspects", async () => {
    const result = await blameTrial({ ...USUAL, planted: 7, seed: 1, maxRollouts: 5 });
    expect(result).to.include({ verdict: "weak", step: null, stoppedReason: "max-rollouts", rollouts: 5 });
    expect(result.suspects).to.have.length(5);
  });

  it("does not take tool misses for failures", async () => {
    const result = await run((step) => (step <= 2 ? "tool-miss" : "missed"));
    expect(result).to.include({ verdict: "weak", stop: "unusable", hangsOnToolMisses: true });
    expect(result.steps.find(({ step }) => step === 2)).to.deep.include({ samples: 0, chance: null, interval: [0, 1] });
  });

  it("does not call a run hopeless when its only other path was a tool miss", async () => {
    let count = 0;
    const result = await run((step) => (step <= 2 && count++ % 3 === 0 ? "tool-miss" : "missed"));
    expect(result).to.include({ verdict: "weak", hangsOnToolMisses: true });
  });

  it("gets past occasional errors", async () => {
    let count = 0;
    const sound = (step) => (step <= 4 ? "reached" : "missed");
    expect(await run((step) => (count++ % 3 === 0 ? "error" : sound(step)))).to.include({ verdict: "found", step: 4 });
  });

  it("starts nothing after an abort or a throw, and waits for what is running", async () => {
    const stopper = new AbortController();
    const aborting = () => stopper.abort() ?? "missed";
    expect(await run(aborting, { signal: stopper.signal })).to.include({ stop: "interrupted", rollouts: 1 });

    const calls = { started: 0, ended: 0 };
    const failing = async () => {
      const isFirst = calls.started++ === 0;
      await tick();
      if (isFirst) throw new Error("no key");
      await tick();
      calls.ended++;
      return "missed";
    };
    expect((await rejection(run(failing, { limits: { concurrency: 3 } }))).message).to.equal("no key");
    expect(calls).to.eql({ started: 3, ended: 2 });
  });
});
