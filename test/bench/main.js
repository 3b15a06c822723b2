/** `npm run bench [-- NAME... --rounds N]` runs benchmarks. docs/internals/performance.md has their figures. */

import { execFileSync } from "node:child_process";
import os from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { conversation, streams, variants } from "./benchmarks/agents.js";
import { experiment } from "./benchmarks/experiment.js";
import { firstList, lookups } from "./benchmarks/inbox.js";
import { pythonConversation, pythonStartUp, pythonStreams } from "./benchmarks/python.js";
import { receiver } from "./benchmarks/receiver.js";
import { repository } from "./benchmarks/repository.js";
import { server } from "./benchmarks/server.js";
import { largeStores, longSessions } from "./benchmarks/size.js";
import { startUp } from "./benchmarks/start-up.js";
import { triage } from "./benchmarks/triage.js";

const PERFORMANCE = {
  conversation,
  variants,
  streams,
  server,
  "start-up": startUp,
  repository,
  python: pythonConversation,
  "python-streams": pythonStreams,
  "python-start-up": pythonStartUp,
  steps: longSessions,
  sessions: largeStores,
  triage,
  receiver,
  "first-list": firstList,
  lookups,
};
/** These run only when they are named. The first two are seeded, and need no rounds. */
const FEATURES = {
  search: () => runScript("search.js"),
  blame: () => runScript("blame.js"),
  experiment,
  ui: (rounds) => runScript("ui.js", String(rounds)),
};
const BENCHMARKS = { ...PERFORMANCE, ...FEATURES };

const { names, rounds, rivalRounds } = readArguments();
console.log(`Node ${process.version}, ${os.cpus()[0]?.model}, ${os.availableParallelism()} cores`);
for (const name of names) {
  const load = os.loadavg()[0].toFixed(1);
  const began = performance.now();
  console.log(`\n## ${name}`);
  await BENCHMARKS[name](rounds, rivalRounds);
  console.log(`\nTook ${((performance.now() - began) / 1000).toFixed(0)} s. The load was ${load} when it began.`);
}

function runScript(name, ...args) {
  execFileSync(process.execPath, [fileURLToPath(new URL(name, import.meta.url)), ...args], { stdio: "inherit" });
}

function readArguments() {
  const options = { rounds: { type: "string", default: "3" }, "rival-rounds": { type: "string" } };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name));
    if (unknown !== undefined) throw new Error(`There is no benchmark "${unknown}".`);
    return {
      names: positionals.length > 0 ? positionals : Object.keys(PERFORMANCE),
      rounds: count("--rounds", values.rounds),
      rivalRounds: count("--rival-rounds", values["rival-rounds"] ?? values.rounds),
    };
  } catch (error) {
    const usage = `npm run bench -- [${Object.keys(BENCHMARKS).join(" ")}] [--rounds N] [--rival-rounds N]`;
    console.error(`${error.message}\nUsage: ${usage}`);
    process.exit(2);
  }
}

function count(flag, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${flag} takes a whole number, 1 or more.`);
  return Number(text);
}
