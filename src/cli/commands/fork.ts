import { safeJson, safeLine, safeText } from "../../base/safe-text.js";
import { describeFailure, fork } from "../../operations/fork.js";
import type { DryRun } from "../../runners/resend/one-call.js";
import { type AgentFlags, addAgentOptions, forkContext, GOALS, goalsOf, LIVE } from "../agent-options.js";
import { type Declare, ExitCode } from "../cli.js";
import { EDITS, type EditFlags, editsOf } from "../edit-options.js";
import { addFlags } from "../flags.js";
import { onFirstSignal } from "../interruption.js";
import { addStepChoice, DRY_RUN, STEP, stepAction } from "../options.js";
import { renderAdjustments } from "../views/adjustments.js";
import { renderSideBySide } from "../views/side-by-side.js";
import { reportFork } from "../views/verdict.js";

export const declare: Declare = (command, cli) => {
  command
    .usage("[options] <session> [step] [-- <command...>]")
    .description("Change one step, and let the run go on live from there. With no agent, make only that one call")
    .option("--id <id>", "the child's name (default: the date and time)")
    .option("--out <dir>", "the store for the child (default: --store)");
  addAgentOptions(addFlags(addStepChoice(command), STEP.turn, DRY_RUN, EDITS, GOALS, LIVE)).action(
    stepAction<EditFlags & AgentFlags>(async (flags) => {
      const input = { ...flags, edits: editsOf(flags), goal: goalsOf(flags) };
      const context = await forkContext(cli, flags);
      // An agent gets the signal itself, and its runner waits for it.
      const controller = new AbortController();
      const stopListening = context.runner ? undefined : onFirstSignal(["SIGINT", "SIGTERM"], () => controller.abort());
      const result = await cli.run(fork, input, { ...context, signal: controller.signal }).finally(stopListening);
      if ("dryRun" in result) return cli.printResult(result, () => renderDryRun(result));
      const compared = !context.runner && !cli.json && (await result.details.compare());
      if (compared) cli.out.print(renderSideBySide(compared, cli.out));
      const failed = result.goalCommands?.find(({ exitCode }) => exitCode !== 0);
      if (failed) cli.err.print(`\nThe goal's command ${safeText(describeFailure(failed))}\n`);
      if (result.unknownGoal && !result.stopped) cli.warn(result.unknownGoal);
      reportFork(cli, result);
      if (result.unknownGoal && !result.stopped) cli.exitCode = ExitCode.drift;
    }),
  );
};

function renderDryRun({ parent, call, provider, request, adjustments, answer }: DryRun): string {
  const served = "is served, and the model calls after it go live. Its request:";
  const unsent = answer === null ? served : "would be answered with no call:";
  const what = provider ? `would be sent to ${provider} as:` : unsent;
  const detail = answer === null ? safeJson(request) : safeText(answer);
  const lines = [`Step ${parent.step} (${safeLine(call)}) ${what}`, detail, ...renderAdjustments(adjustments)];
  return [...lines, "This was a dry run: nothing was sent or saved."].join("\n");
}
