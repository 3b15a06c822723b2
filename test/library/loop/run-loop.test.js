import { setImmediate as tick } from "node:timers/promises";
import { expect } from "chai";
import { runLoop, TERMINAL_DECISIONS } from "rewind-otel";
import { rejection } from "../../support/library.js";

const never = () => new Promise(() => {});
const oneRound = (...tasks) => ({ plan: () => tasks, decide: () => "pick-winner" });
const loop = (options) => runLoop({ task: 1, driver: oneRound(1), worker: (task) => task, ...options });

/** A worker with `create`, and the list of what happened to its instances. */
function tracked(run, beforeCreate) {
  const events = [];
  let count = 0;
  const create = async () => {
    const id = count++;
    await beforeCreate?.();
    return { run, dispose: () => tick().then(() => events.push(`disposed ${id}`)) };
  };
  return { events, worker: { create } };
}

describe("runLoop", () => {
  it("ends on the four terminal words, and goes on after any other", async () => {
    expect(TERMINAL_DECISIONS).to.eql(["stop", "pick-winner", "fail", "done"]);
    for (const word of TERMINAL_DECISIONS) {
      const driver = { name: "stop", plan: () => [1], decide: (history) => (history.length < 3 ? "Stop" : word) };
      const { decision, stopReason, iterations } = await loop({ driver });
      expect([decision, stopReason, iterations.map(({ round }) => round)]).to.eql([word, "decision", [0, 1, 2]]);
    }
  });

  it("asks decide after each round, and once more after an empty plan", async () => {
    const asked = [];
    const driver = {
      plan: (task, history) => (history.length ? [] : [task, task]),
      decide: (history) => `word ${asked.push(history.length)}`,
    };
    expect(await loop({ driver })).to.include({ decision: "word 2", stopReason: "empty-plan" });
    expect(asked).to.eql([2, 2]);
  });

  it("caps attempts at 10 and runs 4 at a time, in the order planned", async () => {
    const load = { now: 0, most: 0 };
    const worker = async (turns) => {
      load.most = Math.max(load.most, ++load.now);
      for (let turn = 0; turn < turns; turn++) await tick();
      load.now--;
      return turns;
    };
    const result = await loop({ worker, driver: { plan: () => [6, 5, 4, 3, 2, 1], decide: () => "more" } });
    expect(result).to.include({ decision: "more", stopReason: "max-iterations" });
    expect(result.iterations.map(({ output }) => output)).to.eql([6, 5, 4, 3, 2, 1, 6, 5, 4, 3]);
    expect(load.most).to.equal(4);
  });

  it("picks the earliest best valid attempt, and none when none is valid", async () => {
    const validate = (score) => ({ valid: score < 0, score });
    expect((await loop({ validate, driver: oneRound(9, -5, -2, -2) })).winner).to.include({ index: 2, output: -2 });
    expect((await loop({ validate, driver: oneRound(9) })).winner).to.equal(undefined);
  });

  it("keeps each kind of failure with its attempt, and disposes of every worker", async () => {
    const tasks = [() => Promise.reject("refused"), () => "bad", () => "odd", never, () => "good"];
    const { worker, events } = tracked((task) => task());
    const validate = (output) => {
      if (output === "bad") throw new Error("cannot judge");
      return { valid: true, score: output === "odd" ? Number.NaN : 1 };
    };
    const { iterations, winner } = await loop({ worker, validate, driver: oneRound(...tasks), timeoutMs: 50 });
    expect(iterations.map(({ error }) => error?.message.slice(0, 21))).to.eql([
      "refused",
      "cannot judge",
      "validate must give { ",
      "The attempt timed out",
      undefined,
    ]);
    expect([winner.output, events.length]).to.eql(["good", 5]);
  });

  it("stops at an abort, although the workers ignore it", async () => {
    const stopper = new AbortController();
    const signals = [];
    const { worker, events } = tracked((task, { signal }) => {
      if (signals.push(signal) === 3) stopper.abort(new Error("enough"));
      return task === 1 ? "first" : never();
    });
    const result = await loop({ worker, driver: oneRound(1, 2, 3, 4), maxConcurrency: 2, signal: stopper.signal });
    expect(result).to.include({ stopReason: "aborted", decision: undefined });
    expect(result.iterations.map(({ output, error }) => output ?? error.message)).to.eql(["first", "enough", "enough"]);
    expect([events.length, signals[1].aborted, result.winner.output]).to.eql([3, true, "first"]);
  });

  it("disposes of a worker that arrives after the abort, and never runs it", async () => {
    const stopper = new AbortController();
    const { worker, events } = tracked(
      () => events.push("ran"),
      () => tick(stopper.abort()),
    );
    await loop({ worker, signal: stopper.signal });
    expect(events).to.eql(["disposed 0"]);
  });

  it("plans nothing when already aborted, and does not wait for a plan that hangs", async () => {
    const planned = [];
    const driver = { plan: () => never(planned.push(1)), decide: () => "done" };
    expect(await loop({ driver, signal: AbortSignal.abort() })).to.deep.include({
      stopReason: "aborted",
      iterations: [],
    });
    expect(planned).to.eql([]);
    const stopper = new AbortController();
    void tick().then(() => stopper.abort());
    expect(await loop({ driver, signal: stopper.signal })).to.include({ stopReason: "aborted" });
  });

  it("throws the driver's error, with every worker gone", async () => {
    const { worker, events } = tracked(() => 1);
    const driver = { plan: () => [1, 2], decide: () => Promise.reject(new Error("undecided")) };
    expect((await rejection(loop({ worker, driver }))).message).to.equal("undecided");
    expect(events).to.have.length(2);
  });

  it("refuses options that it cannot use", async () => {
    const drivers = [{}, { ...oneRound(), plan: () => "task" }, { ...oneRound(), decide() {} }];
    const limits = [{ maxIterations: 0 }, { maxIterations: Infinity }, { maxConcurrency: 1.5 }, { timeoutMs: 2 ** 31 }];
    for (const options of [...limits, { worker: {} }, ...drivers.map((driver) => ({ driver }))]) {
      expect((await rejection(loop(options))).code).to.equal("CONFIGURATION");
    }
  });
});
