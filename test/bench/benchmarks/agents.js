/** What recording and replaying cost an agent, with us and with other tools. */
import { CLI, tempDir } from "../../support/cli.js";
import { mebibytes, median, megabytes, printTable, seconds, times, withRange } from "../figures.js";
import { folderBytes, node, program, remove, withProvider } from "../processes.js";
import { distinctBytes, SCENARIOS } from "../programs/conversation.js";

const AGENT = program("agent.js");
const COLUMNS = ["record CPU", "replay CPU", "disk / distinct text", "peak memory"];

/** Each gives the arguments for Node that run a scenario in a mode. */
const OURS = {
  "rewind-otel": (scenario, mode) => {
    const session = mode === "record" ? ["--id", "bench"] : ["bench", "--ignore-output"];
    return [CLI, mode, ...session, "--", process.execPath, AGENT, scenario];
  },
};
const ALL = {
  ...OURS,
  "Polly.js 6": (scenario, mode) => [AGENT, scenario, "polly", mode],
  // It does not run on Node 20.
  ...(Number.parseInt(process.versions.node, 10) >= 22 && {
    "nock 15": (scenario, mode) => [AGENT, scenario, "nock", mode],
  }),
};

export const conversation = (rounds, rivalRounds) =>
  compare("growing", rounds, rivalRounds, ["1.25×", "1.6×", "2.5×", "280 MiB"]);
export const streams = (rounds, rivalRounds) =>
  compare("streams", rounds, rivalRounds, ["below both", "below both", "8×", "none"]);

export async function variants(rounds) {
  const titles = { timestamp: "A timestamp in the system prompt", window: "A sliding window of 50 turns" };
  const rows = [];
  for (const [scenario, title] of Object.entries(titles)) {
    rows.push([title, ...cells(await measure(scenario, rounds, 0), "rewind-otel", scenario)]);
  }
  printTable(["", ...COLUMNS], rows);
}

async function compare(scenario, rounds, rivalRounds, targets) {
  const samples = await measure(scenario, rounds, rivalRounds);
  const rows = Object.keys(ALL).map((tool) => [tool, ...cells(samples, tool, scenario)]);
  printTable(["", ...COLUMNS], [...rows, ["our target", ...targets]]);

  const of = (baseline, field) => median(samples.map((sample) => sample[baseline][field]));
  const cost = (baseline) => `${seconds(of(baseline, "cpuMs"))} and ${mebibytes(of(baseline, "peakMiB"))}`;
  const text = megabytes(distinctBytes(SCENARIOS[scenario]));
  console.log(`\nNo recorder: ${cost("bare")}. In-memory \`fetch\`: ${cost("inMemory")}. Distinct text: ${text}.`);
}

/** Every round runs the baselines and the tools back to back, so that a busy spell falls on both sides of a ratio. */
function measure(scenario, rounds, rivalRounds) {
  return withProvider(async (env) => {
    const run = async (args, cwd) => JSON.parse((await node(args, { cwd, env })).stdout);
    const samples = [];
    for (let round = 0; round < rounds; round++) {
      const sample = { bare: await run([AGENT, scenario]), inMemory: await run([AGENT, scenario, "in-memory"]) };
      for (const [tool, argumentsFor] of Object.entries(round < rivalRounds ? ALL : OURS)) {
        const cwd = tempDir();
        const record = await run(argumentsFor(scenario, "record"), cwd);
        const diskBytes = folderBytes(cwd);
        sample[tool] = { record, diskBytes, replay: await run(argumentsFor(scenario, "replay"), cwd) };
        remove(cwd);
      }
      samples.push(sample);
    }
    return samples;
  });
}

function cells(samples, tool, scenario) {
  const all = (figure) => samples.flatMap((sample) => (sample[tool] ? [figure(sample[tool], sample)] : []));
  const of = (figure) => median(all(figure));
  return [
    withRange(all(({ record }, { bare }) => record.cpuMs / bare.cpuMs)),
    withRange(all(({ replay }, { inMemory }) => replay.cpuMs / inMemory.cpuMs)),
    times(of(({ diskBytes }) => diskBytes / distinctBytes(SCENARIOS[scenario]))),
    mebibytes(of(({ record, replay }) => Math.max(record.peakMiB, replay.peakMiB))),
  ];
}
