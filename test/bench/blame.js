/** `npm run bench -- blame` prints the table in docs/internals/performance.md. */
import { blameTrials, decline, drop, flat, luck, twoDrops } from "./blame-trials.js";

const TRIALS = 500;
const RESUMED = [20, 40, 80, 160, 320];
const CASES = [
  ["1, then 0", drop(1, 0)],
  ["0.9, then 0.1", drop(0.9, 0.1)],
  ["0.8, then 0", drop(0.8, 0)],
  ["0.6, then 0.05", drop(0.6, 0.05)],
  ["0.6, then 0.05", drop(0.6, 0.05), { concurrency: 4 }],
  ["0.6, then 0.05", drop(0.6, 0.05), { length: 5 }],
  ["0.6, then 0.05", drop(0.6, 0.05), { length: 100 }],
  ["0.9, then 0.4", drop(0.9, 0.4)],
  ["0.9, then 0.7", drop(0.9, 0.7)],
  ["0.9, then 0.7", drop(0.9, 0.7), { length: 2 }],
  ["0.9, then 0.7", drop(0.9, 0.7), { budgets: RESUMED }],
  ["0.6, then 0.4", drop(0.6, 0.4)],
  ["0.6, then 0.4", drop(0.6, 0.4), { concurrency: 8 }],
  ["0.6, then 0.4", drop(0.6, 0.4), { length: 3 }],
  ["0.6, then 0.4", drop(0.6, 0.4), { length: 100 }],
  ["0.6, then 0.4", drop(0.6, 0.4), { budgets: [15] }],
  ["0.6, then 0.4", drop(0.6, 0.4), { budgets: RESUMED }],
  ["0.3, then 0.1", drop(0.3, 0.1)],
  ["0.3, then 0.1", drop(0.3, 0.1), { budgets: RESUMED }],
  ["0.9, then 0.5, then 0.1", twoDrops(0.9, 0.5, 0.1)],
  ["Evenly from 0.9 to 0.1", decline(0.9, 0.1)],
  ["Evenly from 0.9 to 0.1", decline(0.9, 0.1), { length: 5 }],
  ["Evenly from 0.9 to 0.1", decline(0.9, 0.1), { budgets: RESUMED }],
  ["1 throughout", flat(1)],
  ["0.9 throughout", flat(0.9)],
  ["0.5 throughout", flat(0.5)],
  ["0.5 throughout", flat(0.5), { budgets: RESUMED }],
  ["0.3 throughout", flat(0.3)],
  ["0.3 throughout", flat(0.3), { length: 2 }],
  ["0.05 throughout", flat(0.05)],
  ["0.9 throughout, and for the recording", luck(0.9)],
  ["0.5 throughout, and for the recording", luck(0.5)],
  ["0.5 throughout, and for the recording", luck(0.5), { length: 1 }],
];

const percent = (count) => `${((100 * count) / TRIALS).toFixed(1)}%`;
console.log("| chance of success | steps | budget | right | wrong | not enough evidence | mean rollouts |");
console.log("|---|---|---|---|---|---|---|");
for (const [name, shape, { length = 20, budgets = [80], concurrency } = {}] of CASES) {
  const { right, wrong, weak, meanRollouts } = await blameTrials(TRIALS, { shape, length, budgets, concurrency });
  const limit = budgets.length > 1 ? `${budgets[0]}, doubled up to ${budgets.at(-1)}` : budgets[0];
  const budget = concurrency ? `${limit}, ${concurrency} at a time` : limit;
  const cells = [name, length, budget, ...[right, wrong, weak].map(percent), Math.round(meanRollouts)];
  console.log(`| ${cells.join(" | ")} |`);
}
