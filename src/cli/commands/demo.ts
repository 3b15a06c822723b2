import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Store } from "../../../exporters/stores/store.js";
import { completeCommands } from "../../base/advice.js";
import { commandLine } from "../../base/command-line.js";
import { ownPath, ownUrl } from "../../base/own-files.js";
import { safeText } from "../../base/safe-text.js";
import { agentRunner } from "../../operations/agent.js";
import { blame } from "../../operations/blame.js";
import { type ForkOutput, fork } from "../../operations/fork.js";
import { inspect } from "../../operations/inspect.js";
import { newSessionId, record } from "../../operations/record.js";
import { replay } from "../../operations/replay.js";
import { type Cli, type Declare, ExitCode } from "../cli.js";
import { invocationOf } from "../invocation.js";
import { indent } from "../terminal.js";
import { renderBlame } from "../views/blame.js";
import { renderTimeline } from "../views/timeline.js";

const FIX = "Change nothing else.";
const JUDGED = { goal: { command: ["node test.mjs"] }, toolMiss: "live" as const };

interface StandIn {
  options: { baseURL: string; apiKey: string };
  calls(): number;
  stop(): void;
}

export const declare: Declare = (command, cli) => {
  command.action(async () => {
    const { store } = cli;
    const invocation = invocationOf(cli.env, store);
    const model: StandIn = await (await import(ownUrl("demo-model"))).startStandIn(0);
    const project = fs.mkdtempSync(path.join(os.tmpdir(), "rewind-otel-demo-"));
    // Nothing else runs in this process, and a fork takes the working folder for its project.
    process.chdir(project);
    const result = await demo(cli, store, model).finally(model.stop);
    const suggest = (...words: string[]) => safeText(completeCommands(commandLine(...words), invocation));
    const next = `${cli.out.paint("dim", "next:")} ${suggest("diff", result.id, result.forkId)}\n      ${suggest("ui")}`;
    cli.printResult({ ...result, project }, () => `\nThe project is in ${safeText(project)}.\n${next}`);
    if (!result.matched || !result.fixed) cli.exitCode = ExitCode.checkFailed;
  });
};

async function demo(cli: Cli, store: Store, model: StandIn) {
  const say = (text: string) => cli.json || cli.out.print(indent(text.trimEnd(), "   "));
  const heading = (text: string) => cli.json || cli.out.print(`\n${cli.out.paint("bold", text)}`);
  const id = `demo-${newSessionId()}`;
  const resetProject = () => fs.cpSync(ownPath("demo-project"), ".", { recursive: true });
  const readProject = () => fs.readdirSync(".").map((name) => fs.readFileSync(name, "utf8"));
  const agentWith = (OPENAI_API_KEY?: string) => {
    const env = { ...cli.env, OPENAI_BASE_URL: model.options.baseURL, OPENAI_API_KEY };
    return { store, runner: agentRunner({ command: ["node", "agent.mjs"] }, { stdout: "capture", env }) };
  };
  const [offline, live] = [agentWith(), agentWith(model.options.apiKey)];

  heading("1. Record. A coding agent is asked to add a discount, and also breaks the total.");
  resetProject();
  const recording = await cli.run(record, { id, brief: true }, live);
  const recorded = String(recording.details.outcome.result);
  say(renderTimeline(await cli.run(inspect, { session: id }, { store }), cli.out));

  heading("2. Undo its edits, and replay it with no key.");
  resetProject();
  const [filesBefore, callsBefore] = [readProject(), model.calls()];
  const again = await cli.run(replay, { session: id }, offline);
  const replayed = String(again.details.outcome.result);
  const changedFiles = readProject().filter((text, index) => text !== filesBefore[index]).length;
  const calls = model.calls() - callsBefore;
  const matched = recording.exitCode === 0 && again.matched && replayed === recorded && calls + changedFiles === 0;
  say(`> ${replayed}${matched ? "The same output, down to the ticket." : "The replay did NOT match."}`);
  say(`Model calls: ${calls}. Files changed: ${changedFiles}.`);

  heading("3. Blame. Run on from several steps, each in a copy of the project, and test.");
  const blamed = await cli.run(blame, { session: id, ...JUDGED, budget: { concurrency: 2 } }, live);
  if ("dryRun" in blamed || blamed.step === null) throw new Error("The demo's blame found no step.");
  say(renderBlame(blamed, blamed.details.answerAt, cli.out));

  heading(`4. Fork at step ${blamed.step}, and add "${FIX}"`);
  const fix = { session: id, step: blamed.step, id: `${id}-fix`, edits: { appendUser: FIX }, ...JUDGED };
  const child = (await cli.run(fork, fix, live)) as ForkOutput;
  const forked = String(child.details.forked.trace.result);
  const fixed = child.reachedGoal === true;
  say(`> ${forked}The test ${fixed ? "passes" : "still FAILS"} on the files that the fork left.`);
  return { id, matched, step: blamed.step, forkId: child.id, fixed, recorded, replayed, forked };
}
