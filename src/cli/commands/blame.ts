import { safeJson } from "../../base/safe-text.js";
import type { BlameFile, BlameRollout } from "../../explore/blame/blame-file.js";
import { blame, DEFAULT_BLAME_ROLLOUTS } from "../../operations/blame.js";
import { goalsOf } from "../agent-options.js";
import type { Cli, Declare } from "../cli.js";
import {
  addRolloutOptions,
  budgetOf,
  exitCodeAfter,
  flagsToResume,
  type RolloutFlags,
  runRollouts,
} from "../rollouts.js";
import { renderAdjustments } from "../views/adjustments.js";
import { renderBlame, renderRollout } from "../views/blame.js";

export const declare: Declare = (command, cli) => {
  addRolloutOptions(command, DEFAULT_BLAME_ROLLOUTS)
    .usage("[options] <session> -- <command...>")
    .argument("<session>")
    .action((session: string, flags: RolloutFlags) => run(cli, session, flags));
};

async function run(cli: Cli, session: string, flags: RolloutFlags): Promise<void> {
  const input = { ...flags, session, goal: goalsOf(flags), budget: budgetOf(flags) };
  const onProgress = (state: BlameFile, rollout: BlameRollout) => cli.err.print(renderRollout(state, rollout, cli.err));
  const result = await runRollouts(cli, flags, (context) => cli.run(blame, input, { ...context, onProgress }));

  if ("dryRun" in result) {
    const { first, budget, candidates } = result;
    const heading = `The first rollout, from step ${first.step}, sends to ${first.provider}:`;
    const sends = [heading, safeJson(first.request), ...renderAdjustments(first.adjustments)].join("\n");
    const limits = `Up to ${budget.maxRollouts} rollouts, each from one of these steps to the end: ${candidates.join(", ")}.`;
    return cli.printResult(result, () => `${sends}\n\n${limits}\nThis was a dry run: nothing was sent or saved.`);
  }

  const { step, verdict, candidates, rollouts, stoppedReason } = result;
  const { selector, answerAt } = result.details;
  cli.exitCode = exitCodeAfter(stoppedReason, verdict === "found");
  if (cli.json) return cli.printJson(result);
  cli.err.print(`\n${renderBlame(result, answerAt, cli.err)}`);
  const better = rollouts.find((rollout) => rollout.step === step && rollout.outcome === "reached")?.sessionId;
  const mayGoOn = stoppedReason === "interrupted" || (verdict === "weak" && stoppedReason?.startsWith("max-"));
  cli.printNext(
    mayGoOn && cli.advise({ operation: "blame", input: { session: selector, ...flagsToResume(cli, flags, result) } }),
    step !== null && cli.suggest("show", selector, step),
    better && cli.suggest("diff", selector, better),
    verdict === "never" && cli.suggest("context", selector, "--step", candidates[0] ?? 0),
  );
}
