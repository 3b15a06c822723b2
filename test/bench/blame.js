/** `npm run bench -- blame` prints the table in docs/blame.md. */
import { blameTrials } from "./blame-trials.js";

const TRIALS = 1000;
const USUAL = { length: 20, before: 0.6, after: 0.05 };
const CASES = [
  ["", {}],
  ["4 at a time", { concurrency: 4 }],
  ["always the first step", { planted: 0 }],
  ["always the last step", { planted: 19 }],
  ["no step has a chance", { planted: -1 }],
  ["", { length: 5 }],
  ["", { length: 100 }],
  ["", { before: 1, after: 0 }],
  ["", { before: 0.9, after: 0.2 }],
  ["", { before: 0.9, after: 0.4 }],
  ["", { before: 0.3, after: 0.02 }],
  ["", { before: 0.6, after: 0.4 }],
];

const percent = (count) => `${((100 * count) / TRIALS).toFixed(1)}%`;
console.log("| steps | before | after | case | right | wrong | too weak | mean rollouts |");
console.log("|---|---|---|---|---|---|---|---|");
for (const [note, changes] of CASES) {
  const agent = { ...USUAL, ...changes };
  const { right, wrong, weak, rollouts } = await blameTrials(TRIALS, agent);
  const mean = Math.round(rollouts.reduce((sum, one) => sum + one) / TRIALS);
  const cells = [agent.length, agent.before, agent.after, note, ...[right, wrong, weak].map(percent), mean];
  console.log(`| ${cells.join(" | ")} |`);
}
