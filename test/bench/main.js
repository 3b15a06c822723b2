/** `npm run bench [-- --rounds N]`. Exits with 1 when a session is larger than its limit. See docs/performance.md. */
import os from "node:os";
import { parseArgs } from "node:util";
import { distinctBytes, SCENARIOS, TURNS } from "./conversation.js";
import { measureRound, startProvider } from "./measure.js";

const { values } = parseArgs({ options: { rounds: { type: "string", default: "3" } } });
const rounds = Number(values.rounds);
if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds takes a whole number, 1 or more.");

const distinct = distinctBytes();
const machine = `${os.cpus()[0]?.model}, ${os.availableParallelism()} cores, load ${os.loadavg()[0].toFixed(1)}`;
console.log(`Node ${process.version}, ${machine}`);
console.log(`${TURNS} turns, ${megabytes(distinct)} of distinct text, medians of ${rounds} rounds`);

const provider = await startProvider();
try {
  for (const [name, { limit }] of Object.entries(SCENARIOS)) {
    const samples = [];
    for (let round = 0; round < rounds; round++) samples.push(await measureRound(name, provider.env));
    console.log(`\n${name}`);
    reportDisk(samples, limit);
    reportCost(samples, "record", "bare", "no recorder");
    reportCost(samples, "replay", "inMemory", "an in-memory fetch");
  }
} finally {
  provider.stop();
}

function reportDisk(samples, limit) {
  const bytes = Math.max(...samples.map((sample) => sample.diskBytes));
  const within = bytes <= distinct * limit;
  if (!within) process.exitCode = 1;
  const verdict = `${within ? "within" : "OVER"} the limit of ${limit}x`;
  console.log(`  disk    ${(bytes / distinct).toFixed(2)}x the distinct text (${megabytes(bytes)}), ${verdict}`);
}

function reportCost(samples, mode, baseline, baselineName) {
  const compare = (field, unit) => {
    const ratio = median(samples.map((sample) => sample[mode][field] / sample[baseline][field]));
    const [ours, theirs] = [mode, baseline].map((key) => median(samples.map((sample) => sample[key][field])));
    return `${ratio.toFixed(2)}x (${ours.toFixed(0)} against ${theirs.toFixed(0)} ${unit})`;
  };
  console.log(`  ${mode}  against ${baselineName}`);
  console.log(`    CPU, turns only     ${compare("turnsMs", "ms")}`);
  console.log(`    CPU, with start-up  ${compare("processMs", "ms")}`);
  console.log(`    peak memory         ${compare("peakMiB", "MiB")}`);
}

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function megabytes(bytes) {
  return `${(bytes / 1e6).toFixed(2)} MB`;
}
