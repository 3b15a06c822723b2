import { expect } from "chai";
import { bodyOf } from "../../dist/exporters/body.js";
import { Redactor } from "../../dist/exporters/redaction/redactor.js";
import { Fork } from "../../dist/src/engine/fork/fork.js";
import { valuePayload } from "../../dist/src/engine/made-payload.js";

const callOf = (kind, name = kind) => ({ kind, name, body: bodyOf("{}") });

/** The parent's steps. Step 2 is made inside the tool of step 1. */
const STEPS = [["model"], ["tool", "outer"], ["model"], ["tool"], ["model"], ["clock"], ["note"], ["embedding"]].map(
  ([kind, name], step) => {
    const call = callOf(kind, name);
    const payload = valuePayload(call, bodyOf("1"));
    return { ...call, step, seq: step, track: "t", within: step === 2 ? 1 : undefined, outcome: "complete", payload };
  },
);
const PARENT = { steps: STEPS, tracks: [{ id: "t", steps: STEPS, facts: {} }] };

const found = (step) => ({ found: STEPS[step] });
const drift = (step) => ({ drift: { reason: "mismatch", step } });
const UNSEEN = { unrecordedTool: true };
const HELD = { held: { reason: "ended", step: 8 } };

/** Decides one call, given what the player finds for it, and says the decision in a few words. */
function decided({ at, forked, due = 0, toolMiss = "error", call, lookup }, times = 1) {
  const fork = new Fork(PARENT, { at, request: {}, answer: {}, toolMiss });
  if (forked) fork.leaveParent(at ?? 0);
  const player = { dueStep: due, lookUp: () => lookup, drop: () => true, order: { stop() {} } };
  const decisions = Array.from({ length: times }, () => fork.decide(call, player, new Redactor(undefined, {})));
  const { stop, from, step, reentered, provenance, call: recorded } = decisions.at(-1);
  if (stop) return `stop: ${stop.reason}`;
  if (reentered) return `runs step ${reentered.step} again`;
  if (provenance === "stub") return "stub";
  return [step ? `step ${step.step}` : from, ...(recorded?.forkPoint ? [`forks at ${fork.forkedAt}`] : [])].join(", ");
}

describe("who answers a call in a fork", () => {
  const [model, tool, newTool] = [callOf("model"), callOf("tool"), callOf("tool", "new")];
  const later = { at: 0, forked: true, due: 1 };
  const CASES = [
    ["a model call after the past is used up", { ...later, call: model, lookup: found(4) }, "live"],
    ["the fork step", { at: 4, call: model, lookup: found(4) }, "live, forks at 4"],
    ["a tool that is the fork step", { at: 3, call: tool, lookup: found(3) }, "step 3, forks at 3"],
    ["a tool around the fork step", { at: 2, call: tool, lookup: found(1) }, "runs step 1 again"],
    ["an earlier step", { at: 4, call: model, lookup: found(0) }, "step 0"],
    ["an earlier step that is asked for late", { at: 4, forked: true, call: model, lookup: found(0) }, "step 0"],
    ["any step, until a run with no fork step drifts", { call: model, lookup: found(4) }, "step 4"],
    ["a later model call that is asked for early", { at: 0, call: model, lookup: found(4) }, "live"],
    ["a later tool", { ...later, call: tool, lookup: found(3) }, "step 3"],
    ["a tool that spans could not see, before the fork", { at: 4, call: newTool, lookup: UNSEEN }, "live"],
    ["a tool that spans could not see, after the fork", { ...later, call: newTool, lookup: UNSEEN }, "stop: toolMiss"],
    ["a changed request at the fork step", { at: 4, call: model, lookup: drift(4) }, "live, forks at 4"],
    ["another kind of call at the fork step", { at: 4, call: tool, lookup: drift(4) }, "stop: mismatch"],
    ["drift with no fork step", { call: model, lookup: drift(2) }, "live, forks at 2"],
    ["a call that was in flight at a kill", { at: 4, call: model, lookup: HELD }, "nobody"],
    ["drift before the fork step", { at: 4, call: model, lookup: drift(0) }, "stop: mismatch"],
  ];
  const missed = { ...later, lookup: drift(1) };
  const LATER_CASES = [
    ["a new tool call", { ...missed, call: newTool }, "stop: toolMiss"],
    ["a new tool call that may be stubbed", { ...missed, call: newTool, toolMiss: "stub" }, "stub"],
    ["a new tool call that may run", { ...missed, call: newTool, toolMiss: "live" }, "live"],
    ["a tool call made once more", { ...missed, call: tool }, "step 3"],
    ["an embedding made once more", { ...missed, call: callOf("embedding") }, "step 7"],
    ["a new embedding", { ...missed, call: callOf("embedding", "new") }, "live"],
    ["a recorded clock", { ...later, call: callOf("clock"), lookup: found(5) }, "step 5"],
    ["a clock read once more", { ...missed, call: callOf("clock") }, "live"],
    ["a recorded note", { ...later, call: callOf("note"), lookup: found(6) }, "live"],
  ];
  for (const [what, given, expected] of [...CASES, ...LATER_CASES]) {
    it(`${what}: ${expected}`, () => expect(decided(given)).to.equal(expected));
  }

  it("serves a tool call ten more times than the parent made it, and no more", () => {
    expect([10, 11].map((times) => decided({ ...missed, call: tool }, times))).to.eql(["step 3", "stop: toolMiss"]);
  });
});
