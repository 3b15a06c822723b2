/** What recording and replaying cost a Python agent, with us and with other tools. All processes are counted. */
import fs from "node:fs";
import path from "node:path";
import { installPython } from "../../real/support/install.js";
import { CLI, start, tempDir, writeFiles } from "../../support/cli.js";
import { mebibytes, median, megabytes, printTable, seconds, whole, withRange } from "../figures.js";
import { folderBytes, program, remove, withProvider } from "../processes.js";
import { answer, question, SCENARIOS, SYSTEM } from "../programs/conversation.js";

const PACKAGES = ["openai==3.77.0", "vcrpy==10.0.0", "reeltime==1.0.0"];
/** A run is stopped when it has taken this many times as long as the agent alone. */
const PATIENCE = 10;
/** For the runs that have nothing to be compared with. */
const LIMIT_SECONDS = 600;
const STARTS_PER_ROUND = 3;

const ours = (python, script) => ({
  record: [process.execPath, CLI, "record", "--id", "bench", "--", python, script],
  replay: [process.execPath, CLI, "replay", "bench", "--", python, script],
  store: ".rewind",
});

/** Only with `--strict` must a request be the recorded one. */
const reeltime = (python, script) => ({
  record: [path.join(path.dirname(python), "tape"), "run", python, script],
  replay: [path.join(path.dirname(python), "tape"), "replay", "--strict"],
  store: ".tape",
});

const vcrpy = (kind) => (python, script) => ({
  record: [python, script, kind, "record"],
  replay: [python, script, kind, "replay"],
  store: "cassettes",
});

const OURS = { "rewind-otel": ours };
const ALL = { ...OURS, "reeltime 1": reeltime, "vcrpy 10, tuned": vcrpy("tuned"), "vcrpy 10": vcrpy("stock") };

export const pythonConversation = (rounds, rivalRounds) => compare(SCENARIOS.growing, rounds, rivalRounds);
export const pythonStreams = (rounds, rivalRounds) => compare(SCENARIOS.streams, rounds, rivalRounds);

async function compare(scenario, rounds, rivalRounds) {
  const python = await installPython(PACKAGES);
  // Python compiles each module on its first import, which would count against whichever tool came first.
  await measureRound(python, { ...scenario, turns: 1 }, ALL, LIMIT_SECONDS);
  const samples = [];
  for (let round = 0; round < rounds; round++)
    samples.push(await measureRound(python, scenario, round < rivalRounds ? ALL : OURS));

  const rows = Object.keys(ALL).map((tool) => [tool, ...cells(samples, tool)]);
  printTable(["", "record CPU", "replay CPU", "replay time", "peak memory", "disk"], rows);
  const of = (field) => median(samples.map(({ bare }) => bare[field]));
  console.log(
    `\nNo recorder: ${seconds(of("cpuMs"))} of CPU in ${seconds(of("wallMs"))}, ${mebibytes(of("peakMiB"))}.`,
  );
}

async function measureRound(python, scenario, tools, limitSeconds) {
  const run = async (command, cwd, env, limit) => {
    const { stdout, cost } = await measured(python, command, { cwd, env }, limit);
    if (cost.wasStopped) return undefined;
    if (stdout.includes(`${scenario.turns} right answers`)) return cost;
    throw new Error(`${command.join(" ")} did not finish the conversation:\n${stdout}`);
  };
  const bare = await withProvider((env) => run([python, "agent.py"], project(scenario), env));
  const limit = limitSeconds ?? (PATIENCE * bare.wallMs) / 1000;
  const sample = { bare };
  for (const [name, tool] of Object.entries(tools)) {
    const { record, replay, store } = tool(python, "agent.py");
    const cwd = project(scenario);
    const [recorded, env] = await withProvider(async (env) => [await run(record, cwd, env, limit), env]);
    const diskBytes = recorded && folderBytes(path.join(cwd, store));
    // The provider has ended, so each right answer comes from the recording.
    sample[name] = { record: recorded, diskBytes, replay: recorded && (await run(replay, cwd, env, limit)) };
    remove(cwd);
  }
  return sample;
}

/** The text is a module, because a data file that the agent reads would be stored in our session. */
function project({ turns, stream }) {
  const cwd = tempDir();
  const texts = Array.from({ length: turns }, (_, turn) => [question(turn), answer(turn)]);
  const values = { SYSTEM: JSON.stringify(SYSTEM), TURNS: JSON.stringify(texts), STREAM: stream ? "True" : "False" };
  const lines = Object.entries(values).map(([name, value]) => `${name} = ${value}\n`);
  writeFiles(cwd, { "agent.py": fs.readFileSync(program("agent.py")), "conversation.py": lines.join("") });
  return cwd;
}

async function measured(python, command, { cwd, env }, limitSeconds = LIMIT_SECONDS) {
  const args = [program("measure.py"), String(limitSeconds), ...command];
  const { code, stdout, stderr } = await start(python, args, { cwd, env: { ...env, HOME: tempDir() } }).done;
  if (code !== 0) throw new Error(`${command.join(" ")} ended with ${code}:\n${stderr}`);
  return { stdout, cost: JSON.parse(stderr.trimEnd().split("\n").at(-1)) };
}

function cells(samples, tool) {
  const runs = samples.flatMap((sample) => (sample[tool] ? [{ ...sample[tool], bare: sample.bare }] : []));
  const stopped = `stopped at ${PATIENCE}×`;
  if (runs.some(({ record }) => !record)) return [stopped, "", "", "", ""];
  const hasReplayed = runs.every(({ replay }) => replay);
  const ratio = (mode, field) => withRange(runs.map((run) => run[mode][field] / run.bare[field]));
  return [
    ratio("record", "cpuMs"),
    ...(hasReplayed ? [ratio("replay", "cpuMs"), ratio("replay", "wallMs")] : ["", stopped]),
    mebibytes(median(runs.map(({ record, replay }) => Math.max(record.peakMiB, replay?.peakMiB ?? 0)))),
    megabytes(median(runs.map(({ diskBytes }) => diskBytes))),
  ];
}

export async function pythonStartUp(rounds) {
  const python = await installPython(PACKAGES);
  const commands = {
    "no recorder": [python, "empty.py"],
    "rewind-otel": ours(python, "empty.py").record,
    "reeltime 1": reeltime(python, "empty.py").record,
  };
  const samples = [];
  // The first start compiles the modules, and is left out.
  for (let run = 0; run <= rounds * STARTS_PER_ROUND; run++) {
    const cwd = tempDir();
    writeFiles(cwd, { "empty.py": "" });
    const sample = {};
    for (const [name, command] of Object.entries(commands))
      sample[name] = (await measured(python, command, { cwd })).cost;
    if (run > 0) samples.push(sample);
  }
  const of = (name, field) => `${whole(median(samples.map((sample) => sample[name][field])))} ms`;
  const rows = Object.keys(commands).map((name) => [name, of(name, "wallMs"), of(name, "cpuMs")]);
  printTable(["an empty script", "time", "CPU"], rows);
}
