import type { Command } from "commander";
import { safeJson } from "../../base/safe-text.js";
import type { BlameFile, BlameRollout } from "../../explore/blame/blame-file.js";
import { blame, DEFAULT_BLAME_ROLLOUTS } from "../../operations/blame.js";
import {
  type AgentFlags,
  addAgentOptions,
  addGoalOptions,
  addLiveOptions,
  type GoalFlags,
  goalsOf,
  type LiveFlags,
  requireGoal,
  runnerOf,
  scorerOf,
} from "../agent-options.js";
import { addBudgetOptions, type BudgetOptions, budgetOf, exitCodeAfter } from "../budget-options.js";
import type { Cli } from "../cli.js";
import { untilInterrupted } from "../interruption.js";
import { renderBlame, renderRollout } from "../views/blame.js";

interface Flags extends GoalFlags, BudgetOptions, LiveFlags, AgentFlags {}

export function declare(command: Command, cli: Cli): void {
  command.usage("[options] <session> -- <command...>").argument("<session>");
  addAgentOptions(addLiveOptions(addBudgetOptions(addGoalOptions(command), DEFAULT_BLAME_ROLLOUTS))).action(
    (session: string, flags: Flags) => run(cli, session, flags),
  );
}

async function run(cli: Cli, session: string, flags: Flags): Promise<void> {
  requireGoal(flags);
  const input = { ...flags, session, goal: goalsOf(flags), budget: budgetOf(flags) };
  const context = {
    runner: runnerOf(cli, flags, "capture"),
    scorer: await scorerOf(flags),
    onProgress: (state: BlameFile, rollout: BlameRollout) => cli.err.print(renderRollout(state, rollout, cli.err)),
  };
  const result = await untilInterrupted(cli, (signal) => cli.run(blame, input, { ...context, signal }));

  if ("dryRun" in result) {
    const { first, budget, candidates } = result;
    return cli.printResult(result, () =>
      [
        `The first rollout, from step ${first.step}, sends to ${first.provider}:\n${safeJson(first.request)}\n`,
        `Up to ${budget.maxRollouts} rollouts, each from one of these steps to the end: ${candidates.join(", ")}.`,
        "This was a dry run: nothing was sent or saved.",
      ].join("\n"),
    );
  }

  const { step, verdict, candidates, rollouts, stoppedReason } = result;
  const { selector, answerAt } = result.details;
  cli.exitCode = exitCodeAfter(stoppedReason, verdict === "found");
  if (cli.json) return cli.printJson(result);
  cli.err.print(`\n${renderBlame(result, answerAt, cli.err)}`);
  const better = rollouts.find((rollout) => rollout.step === step && rollout.outcome === "reached")?.sessionId;
  cli.printNext(
    step !== null && cli.suggest("show", selector, step),
    better && cli.suggest("diff", selector, better),
    verdict === "never" && cli.suggest("context", selector, "--step", candidates[0] ?? 0),
  );
}
