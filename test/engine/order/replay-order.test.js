import { expect } from "chai";
import { ReplayOrder } from "../../../dist/src/engine/order/replay-order.js";

const STANDSTILLS = ["slow", "quiet", "drained", "overdue"];
const HELD = { reason: "partial" };

/**
 * Reports one standstill to a replay, and gives what it did. In `log`, "0" is a call that the agent has not made, "1"
 * one that it has, "t1" a timer and "!SIGINT" a signal.
 */
function actionAt(how, { log = [], held, waiting, timer, sharesProcess, canSignal }) {
  const actions = [];
  const order = new ReplayOrder(
    undefined,
    log.map((source) => ({ source, gapMs: 0 })),
    {
      sharesProcess,
      sendSignal: canSignal && ((signal, standstill) => actions.push(`send ${signal} when ${standstill}`)),
      missingCall: (source) => (source === "0" ? { reason: "unused" } : undefined),
      onDrift: ({ reason }) => actions.push(reason),
    },
  );
  if (held) order.hold(HELD);
  if (waiting) order.scheduler.wait("1", { release() {} });
  const request = { callback() {}, delayMs: timer?.startsWith("expired") ? 0 : 1e6, repeats: timer === "expired" };
  const virtual = timer && order.timer("t9", request);
  if (timer === "unreferenced") virtual.unref();
  if (virtual) virtual.goReal = () => actions.push("real timer");

  order.atStandstill(how);
  if (order.scheduler.next()?.source !== log[0]) actions.push("skip");
  virtual?.close();
  order.stop();
  return actions.join(", ") || "wait";
}

/** Each case has its action when slow, quiet, drained and overdue. */
const CASES = [
  ["a signal is due", { log: ["!SIGINT"], canSignal: true }, STANDSTILLS.map((how) => `send SIGINT when ${how}`)],
  ["a signal is due that nobody can send", { log: ["!SIGINT"] }, ["skip", "skip", "skip", "skip"]],
  ["the agent polls with an unrecorded timer", { log: ["0"], timer: "expired" }, Array(4).fill("real timer")],
  [
    "a timeout has expired that never fired",
    { log: ["0"], timer: "expired once" },
    ["wait", ...Array(3).fill("real timer")],
  ],
  [
    "the agent polls while a call is queued",
    { log: ["0", "1"], timer: "expired", waiting: true },
    ["wait", "unused", "unused", "unused"],
  ],
  ["a call waits behind a timer that is gone", { log: ["t1", "1"], waiting: true }, ["wait", "skip", "skip", "skip"]],
  ["a call waits for more than was recorded", { held: true }, ["wait", "partial", "partial", "partial"]],
  ["a call is held and another is missing", { log: ["0"], held: true }, ["wait", "partial", "partial", "partial"]],
  ["only a timer is left", { timer: "pending" }, ["wait", "real timer", "real timer", "real timer"]],
  ["only a timer that is not referenced is left", { timer: "unreferenced" }, ["wait", "wait", "wait", "wait"]],
  ["a timer is pending and a call is missing", { log: ["0"], timer: "pending" }, ["wait", "wait", "unused", "unused"]],
  ["nothing waits and a call is missing", { log: ["0"] }, ["wait", "wait", "wait", "unused"]],
  ["nothing waits and a timer is missing", { log: ["t1"] }, ["wait", "wait", "wait", "skip"]],
  ["nothing waits in a shared process", { log: ["0"], sharesProcess: true }, ["wait", "wait", "wait", "wait"]],
  [
    "a call waits in a shared process",
    { log: ["0", "1"], waiting: true, sharesProcess: true },
    ["wait", "unused", "unused", "unused"],
  ],
];

describe("a replay at a standstill", () => {
  for (const [name, situation, actions] of CASES) {
    it(`when ${name}`, () => {
      expect(STANDSTILLS.map((how) => actionAt(how, situation))).to.deep.equal(actions);
    });
  }

  it("leaves a skipped timer to the real clock if it starts after all", () => {
    const hooks = { missingCall() {}, onDrift: expect.fail };
    const order = new ReplayOrder(undefined, [{ source: "t1", gapMs: 0 }], hooks);
    order.atStandstill("overdue");
    const timer = order.timer("t1", { callback() {}, delayMs: 1, repeats: false });
    order.stop();
    expect(timer).to.equal(undefined);
  });
});
