import { hash } from "node:crypto";
import { setImmediate as tick } from "node:timers/promises";
import { bisect } from "../../dist/src/explore/blame/blame.js";
import { Evidence } from "../../dist/src/explore/blame/evidence.js";
import { Budget } from "../../dist/src/explore/budget.js";

/** One blame of a simulated agent, whose forks succeed with chance `before` up to and including `planted`. */
export async function blameTrial({ length, planted, before, after, seed, concurrency, maxRollouts }) {
  let draws = 0;
  const random = () => hash("sha256", `${seed}:${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
  const evidence = new Evidence(Array.from({ length }, (_, step) => step));
  const budget = new Budget({ concurrency, maxRollouts }, 80);
  const rollOut = async (step) => {
    // Without a wait, each would end before the next began.
    await tick();
    return { step, outcome: random() < (step <= planted ? before : after) ? "reached" : "missed" };
  };
  const stoppedReason = await bisect({ evidence, budget, rollOut });
  return { ...evidence.finding(), stoppedReason, rollouts: budget.rollouts };
}

/** Trial N has seed N. With no `planted`, they take the positions in turn; -1 plants a run that never had a chance. */
export async function blameTrials(count, agent) {
  const totals = { right: 0, wrong: 0, weak: 0, rollouts: [] };
  for (let seed = 1; seed <= count; seed++) {
    const planted = agent.planted ?? seed % agent.length;
    const { verdict, step, rollouts } = await blameTrial({ ...agent, planted, seed });
    if (verdict === "weak") totals.weak++;
    else totals[(step ?? -1) === planted ? "right" : "wrong"]++;
    totals.rollouts.push(rollouts);
  }
  return totals;
}
