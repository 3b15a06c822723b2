import type { Command } from "commander";
import { openStore } from "../../../exporters/stores/open-store.js";
import { openSession, selectorOf } from "../../catalog/locate.js";
import { forkSettings, forkStepOf } from "../../explore/edits.js";
import { fork } from "../../explore/fork.js";
import { goalTest } from "../../explore/goals.js";
import type { Trace } from "../../explore/trace.js";
import { diffSteps } from "../../inspect/diff/diff-steps.js";
import { loadScorer } from "../../operations/load-scorer.js";
import { type DryRun, dryRun } from "../../runners/resend/one-call.js";
import { refuseAltered } from "../../session/session.js";
import { type AgentOptions, addAgentOptions, agentChoiceOf } from "../agent-run/agent-options.js";
import { runAgentOf, shownCommand, warnOfRepeats } from "../agent-run/fork-agent.js";
import { forkJson, reportFork } from "../agent-run/fork-verdict.js";
import type { Cli } from "../cli.js";
import {
  addEditOptions,
  addGoalOptions,
  addLiveOptions,
  type EditOptions,
  editsOf,
  type GoalOptions,
  goalsOf,
  type LiveFlags,
} from "../fork-options.js";
import { addStepChoice, stepChoiceOf } from "../reading.js";
import { safeJson, safeLine, safeText } from "../terminal.js";
import { renderSideBySide } from "../views/side-by-side.js";

interface Options extends EditOptions, LiveFlags, GoalOptions, AgentOptions {
  step?: number;
  site?: string;
  id?: string;
  out?: string;
}

export function declare(command: Command, cli: Cli): void {
  addStepChoice(command.usage("[options] <session> [step] [-- <command...>]").argument("<session>"))
    .option("--id <id>", "the child's name (default: the date and time)")
    .option("--out <dir>", "the store for the child (default: --store)");
  addAgentOptions(addGoalOptions(addLiveOptions(addEditOptions(command)))).action(
    (selector: string, step: number | undefined, options: Options) =>
      forkAtStep(cli, selector, { ...options, ...stepChoiceOf(step, options) }),
  );
}

async function forkAtStep(cli: Cli, selector: string, options: Options): Promise<void> {
  const parent = await openSession(selector, cli.store);
  refuseAltered(parent);
  const edits = editsOf(options);
  const step = forkStepOf(parent, options, edits, selector);
  const settings = forkSettings(step, edits, options);
  const choice = agentChoiceOf(cli, parent, options);
  const judge = await judgeOf(options);
  if (options.dryRun) {
    const planned = dryRun(parent, step, settings);
    return cli.printResult(planned, () => renderDryRun(planned));
  }

  if (choice) warnOfRepeats(cli, parent, step, choice);
  const store = options.out ? openStore(options.out) : cli.store;
  const forked = await fork(
    parent,
    { store, id: options.id, settings, command: shownCommand(cli, parent) },
    runAgentOf(choice),
  );
  const names = { parent: selectorOf(parent, cli.store), child: selectorOf(forked.child, cli.store) };
  const verdict = {
    parent,
    forked,
    names,
    agentWords: choice?.words,
    reachedGoal: (await judge?.(forked.trace)) ?? null,
  };
  if (cli.json) cli.printJson(forkJson(verdict));
  else if (!choice && forked.step) cli.out.print(renderSideBySide(await diffSteps(step, forked.step), cli.out));
  process.exitCode = reportFork(cli, verdict);
}

/** A scorer's goal is a full score. */
async function judgeOf(options: GoalOptions): Promise<((trace: Trace) => Promise<boolean>) | undefined> {
  const goals = goalsOf(options);
  const test = goals && goalTest(goals);
  const scorer = options.scorer === undefined ? undefined : await loadScorer(options.scorer);
  return (
    (test ?? scorer) && (async (trace) => ((await test?.(trace)) ?? true) && ((await scorer?.(trace))?.score ?? 1) >= 1)
  );
}

function renderDryRun({ parent, call, provider, request, answer }: DryRun): string {
  const what = provider
    ? `would be sent to ${provider} as:`
    : answer === null
      ? "is served, and the model calls after it go live. Its request:"
      : "would be answered with no call:";
  const detail = answer === null ? safeJson(request) : safeText(answer);
  return `Step ${parent.step} (${safeLine(call)}) ${what}\n${detail}\nThis was a dry run: nothing was sent or saved.`;
}
