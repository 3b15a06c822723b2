/** How much later an agent gets going under `record` and `replay`, launcher included. */
import fs from "node:fs";
import path from "node:path";
import { CLI, ROOT, start, tempDir } from "../../support/cli.js";
import { ONE_STEP } from "../../support/one-step.js";
import { median, printTable, times, whole } from "../figures.js";

/** One start is short and noisy, so a round has several. */
const STARTS_PER_ROUND = 3;
const COMPILE_CACHE = tempDir();
const AGENT = `import OpenAI from "openai";
new OpenAI({ apiKey: "none", baseURL: "http://127.0.0.1:9/v1" });
console.log("ready");
${ONE_STEP}`;
/** With an agent framework or an id library installed, Node before 22.22 needs a thread for our import hooks. */
const PROJECTS = { "`openai`": ["openai"], "`openai` and `uuid`, which we hook": ["openai", "uuid"] };

export async function startUp(rounds) {
  const rows = [];
  for (const [title, packages] of Object.entries(PROJECTS)) {
    const cwd = project(packages);
    const samples = [];
    for (let run = 0; run < rounds * STARTS_PER_ROUND; run++) samples.push(await measure(cwd, `run-${run}`));
    const of = (figure) => `${whole(median(samples.map(figure)))} ms`;
    const added = (mode) => {
      const inStarts = median(samples.map((sample) => (sample[mode] - sample.bare) / sample.empty));
      return `+${of((sample) => sample[mode] - sample.bare)}, ${times(inStarts)}`;
    };
    rows.push([title, of(({ empty }) => empty), of(({ bare }) => bare), added("record"), added("replay")]);
  }
  printTable(["installed", "an empty script", "the agent", "under `record`", "under `replay`"], rows);
}

function project(packages) {
  const cwd = tempDir();
  fs.mkdirSync(path.join(cwd, "node_modules"));
  for (const name of packages)
    fs.symlinkSync(path.join(ROOT, "node_modules", name), path.join(cwd, "node_modules", name));
  fs.writeFileSync(path.join(cwd, "agent.mjs"), AGENT);
  fs.writeFileSync(path.join(cwd, "empty.mjs"), 'console.log("ready");');
  return cwd;
}

async function measure(cwd, id) {
  const command = ["--", process.execPath, "agent.mjs"];
  return {
    empty: await millisUntilReady(["empty.mjs"], cwd),
    bare: await millisUntilReady(["agent.mjs"], cwd),
    record: await millisUntilReady([CLI, "record", "--id", id, ...command], cwd),
    replay: await millisUntilReady([CLI, "replay", id, ...command], cwd),
  };
}

async function millisUntilReady(args, cwd) {
  const env = { NODE_COMPILE_CACHE: COMPILE_CACHE };
  const began = performance.now();
  const { printed, done } = start(process.execPath, args, { cwd, env });
  await printed("ready\n");
  const millis = performance.now() - began;
  const { code, stderr } = await done;
  if (code !== 0) throw new Error(`${args.join(" ")} ended with ${code}:\n${stderr}`);
  return millis;
}
