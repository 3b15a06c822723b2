import type { Command } from "commander";
import { RewindError } from "../../base/errors.js";
import { openSession, selectorOf } from "../../catalog/locate.js";
import { DEFAULT_BLAME_ROLLOUTS } from "../../explore/blame/bisect.js";
import { type BlameRequest, blame, blameBudget } from "../../explore/blame/blame.js";
import type { BlameFile } from "../../explore/blame/blame-file.js";
import { candidatesOf } from "../../explore/blame/candidates.js";
import { Evidence } from "../../explore/blame/evidence.js";
import { forkSettings } from "../../explore/edits.js";
import { loadScorer } from "../../operations/load-scorer.js";
import { dryRun } from "../../runners/resend/one-call.js";
import { refuseAltered, type Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { type AgentOptions, addAgentOptions, agentChoiceOf } from "../agent-run/agent-options.js";
import { warnOfRepeats } from "../agent-run/fork-agent.js";
import { rolloutHost } from "../agent-run/rollout-host.js";
import { addBudgetOptions, type BudgetOptions, budgetOf, exitCodeAfter } from "../budget-options.js";
import type { Cli } from "../cli.js";
import { addGoalOptions, addLiveOptions, type GoalOptions, goalsOf, type LiveFlags } from "../fork-options.js";
import { untilInterrupted } from "../interruption.js";
import { safeJson } from "../terminal.js";
import { renderBlame, renderRollout } from "../views/blame.js";

interface Flags extends GoalOptions, BudgetOptions, LiveFlags, AgentOptions {}

export function declare(command: Command, cli: Cli): void {
  command.usage("[options] <session> -- <command...>").argument("<session>");
  addAgentOptions(addLiveOptions(addBudgetOptions(addGoalOptions(command), DEFAULT_BLAME_ROLLOUTS))).action(
    (selector: string, flags: Flags) => blameCommand(cli, selector, flags),
  );
}

async function blameCommand(cli: Cli, selector: string, flags: Flags): Promise<void> {
  const parent = await openSession(selector, cli.store);
  refuseAltered(parent);
  const candidates = candidatesOf(parent);
  const choice = agentChoiceOf(cli, parent, flags);
  const goal = goalsOf(flags);
  const score = flags.scorer === undefined ? undefined : await loadScorer(flags.scorer);
  if (flags.dryRun) return printPlan(cli, parent, candidates, flags);
  if (!goal && !score) {
    throw new RewindError("BAD_INPUT", "blame needs the goal that the run missed.", {
      next: "Add --goal-contains, --goal-regex, --goal-json, --goal-tool or --scorer.",
    });
  }
  if (!choice) {
    throw new RewindError("BAD_INPUT", "blame needs the agent, to run on from each step that it tries.", {
      next: "Add its command, as in: -- node agent.mjs. Or give --handler.",
    });
  }

  warnOfRepeats(cli, parent, candidates.at(-1), choice);
  const request: BlameRequest = {
    goal,
    score,
    budget: budgetOf(flags),
    toolMiss: flags.toolMiss,
    baseUrl: flags.baseUrl,
    onProgress: (state, rollout) => cli.err.print(renderRollout(state, rollout, cli.err)),
  };
  const host = rolloutHost(cli, parent, choice);
  const result = await untilInterrupted(cli, (signal) => blame(parent, { ...request, signal }, host));
  if (cli.json) cli.printJson(result);
  else {
    cli.err.print(`\n${renderBlame(result, parent, cli.err)}`);
    printNext(cli, result, selectorOf(parent, cli.store));
  }
  process.exitCode = exitCodeAfter(result.stoppedReason, result.verdict === "found");
}

function printNext(cli: Cli, { step, verdict, candidates, rollouts }: BlameFile, parent: string): void {
  const better = rollouts.find((rollout) => rollout.step === step && rollout.outcome === "reached")?.sessionId;
  const commands = [
    step !== null && cli.suggest("show", parent, step),
    better && cli.suggest("diff", parent, better),
    verdict === "never" && cli.suggest("context", parent, "--step", candidates[0] ?? 0),
  ];
  cli.printNext(...commands);
}

function printPlan(cli: Cli, parent: Session, steps: Step[], flags: Flags): void {
  const candidates = steps.map(({ step }) => step);
  const { limits: budget } = blameBudget(budgetOf(flags));
  const step = parent.steps[new Evidence(candidates).nextStep()] as Step;
  const { provider, request } = dryRun(parent, step, forkSettings(step, {}, flags));
  const first = { step: step.step, provider, request };
  cli.printResult({ dryRun: true, session: parent.id, candidates, budget, first }, () =>
    [
      `The first rollout, from step ${step.step}, sends to ${provider}:\n${safeJson(request)}\n`,
      `Up to ${budget.maxRollouts} rollouts, each from one of these steps to the end: ${candidates.join(", ")}.`,
      "This was a dry run: nothing was sent or saved.",
    ].join("\n"),
  );
}
