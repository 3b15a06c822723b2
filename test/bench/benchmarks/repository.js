/** A published coding agent's whole run, and a fork's workspace, in a repository of 20,000 files. It needs Linux. */
import fs from "node:fs";
import path from "node:path";
import { openStore } from "../../../dist/exporters/stores/open-store.js";
import { openSession } from "../../../dist/src/catalog/locate.js";
import { makeWorkspace } from "../../../dist/src/engine/workspace/make-workspace.js";
import { planOfSession } from "../../../dist/src/engine/workspace/session-workspace.js";
import { AGENTS } from "../../real/coding-agents/agents.js";
import { git, setUpMachine } from "../../real/coding-agents/machine.js";
import { withModel } from "../../real/coding-agents/model.js";
import { tempDir, writeFiles } from "../../support/cli.js";
import { median, printTable, seconds, withRange } from "../figures.js";
import { millisOf, remove } from "../processes.js";
import { question } from "../programs/conversation.js";

const FILES = 20_000;
const FILE_LENGTH = 2000;
/** Qwen Code needs Node 22. */
const MEASURED = parseInt(process.versions.node, 10) < 22 ? ["pi"] : ["pi", "Qwen Code"];

export async function repository(rounds) {
  const rows = [];
  let workspace;
  for (const agent of AGENTS.filter(({ name }) => MEASURED.includes(name))) {
    const machine = await setUpMachine(agent, process.execPath);
    try {
      fill(machine.project);
      rows.push(
        await compare(
          agent.name,
          rounds,
          () => runAgent(agent, machine, false),
          () => runAgent(agent, machine, true),
        ),
      );
      workspace ??= await compare(
        "a fork's workspace",
        rounds,
        () => addWorktree(machine),
        () => copyProject(machine),
      );
    } finally {
      machine.network.close();
    }
  }
  printTable(["", "alone", "under `record`", "ratio"], rows);
  printTable(["", "`git worktree add`", "ours", "ratio"], [workspace]);
}

function fill(project) {
  const name = (number) => `src/${number % 20}/${number % 1000}/${number}.js`;
  writeFiles(
    project,
    Object.fromEntries(Array.from({ length: FILES }, (_, at) => [name(at), question(at, FILE_LENGTH)])),
  );
  // Git distrusts the time of a file that is as new as its index, as a user's files are not.
  const past = new Date(Date.now() - 60_000);
  for (let number = 0; number < FILES; number++) fs.utimesSync(path.join(project, name(number)), past, past);
  git(project, "add", ".");
  git(project, "-c", "gc.auto=0", "commit", "--quiet", "--message=Add the rest");
  git(project, "gc", "--quiet");
}

/** The first pair fills the caches, and does not count. */
async function compare(title, rounds, baseline, ours) {
  const samples = [];
  for (let round = 0; round <= rounds; round++) samples.push([await baseline(), await ours()]);
  samples.shift();
  const times = [0, 1].map((side) => seconds(median(samples.map((sample) => sample[side]))));
  return [title, ...times, withRange(samples.map(([theirs, own]) => own / theirs))];
}

/** It reads a file, edits it and runs a command, with a model that answers at once. */
async function runAgent(agent, { project, network, command, rewind, env }, isRecorded) {
  git(project, "checkout", "--quiet", ".");
  git(project, "clean", "--quiet", "--force");
  const file = path.join(project, "calc.js");
  const turns = [[agent.read(file)], [agent.edit(file, "a - b", "a + b")], [agent.shell("echo built > out.txt")]];
  const words = command("Fix add() in calc.js");
  const more = { ...agent.keys, NODE_COMPILE_CACHE: path.join(project, "../compiled") };
  const run = () =>
    isRecorded
      ? rewind(["record", "--", ...words], { env: more })
      : network.start(words, { cwd: project, env: { ...env, ...more } }).done;
  const { millis } = await withModel(network, turns, async () => ({ millis: await millisOf(run) }));
  if (!fs.existsSync(path.join(project, "out.txt"))) throw new Error(`${agent.name} did not finish its work.`);
  return millis;
}

async function addWorktree({ project }) {
  const folder = path.join(tempDir(), "copy");
  const millis = await millisOf(() => git(project, "worktree", "add", "--quiet", "--detach", folder));
  git(project, "worktree", "remove", "--force", folder);
  return millis;
}

async function copyProject({ project, store }) {
  const session = await openSession("latest", openStore(store));
  const scratch = tempDir();
  const plan = () => planOfSession(session, session.steps.length, scratch, { project });
  const millis = await millisOf(() => makeWorkspace({ ...plan(), into: path.join(scratch, "copy") }));
  remove(scratch);
  return millis;
}
