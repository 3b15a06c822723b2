// Prints the table in docs/internals/performance.md. It is seeded, so every run gives the same figures.
import { AGENTS, CONTENDERS, hitRate } from "./simulated-search.js";

const TRIALS = 1000;
const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

printRow(["agent", "rollouts", ...Object.keys(CONTENDERS)]);
for (const [name, agent] of Object.entries(AGENTS)) {
  const rates = [];
  for (const strategy of Object.values(CONTENDERS)) rates.push(await hitRate(agent, strategy, TRIALS));
  printRow([name, agent.rollouts, ...rates.map((rate) => `${Math.round(rate * 100)}%`)]);
}
