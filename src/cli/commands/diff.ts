import { commandLine } from "../../base/command-line.js";
import { RewindError } from "../../base/errors.js";
import type { StepChoice } from "../../inspect/select-step.js";
import { diff } from "../../operations/diff.js";
import { type Cli, type Declare, ExitCode } from "../cli.js";
import { STEP, wholeNumber } from "../options.js";
import { renderSessionDiff, renderStepDiff } from "../views/diff.js";

/** The web page compares sessions with it too. */
export const operation = diff;

export const declare: Declare = (command, cli) => {
  command
    .argument("<session>")
    .argument("<other>", "a second session, or the first of two steps")
    .argument("[m]", "the second step", wholeNumber)
    .option("--full", "do not shorten long texts")
    .option("--all", "unfold the commands that no model asked for and that changed no file")
    .addOption(STEP.step)
    .addOption(STEP.site)
    .action(async (session: string, other: string, otherStep: number | undefined, { full, all, ...choice }) => {
      const result = await cli.run(diff, { session, ...(await readOperands(other, otherStep, choice, cli)) });
      cli.printResult(result, () =>
        "steps" in result ? renderSessionDiff(result, cli.out, full, all) : renderStepDiff(result, cli.out, full),
      );
      if (!result.same) cli.exitCode = ExitCode.checkFailed;
    });
};

/** The second word is a step if a third follows, and otherwise a session. */
async function readOperands(other: string, otherStep: number | undefined, choice: StepChoice, cli: Cli) {
  const usage = (message: string) => new RewindError("BAD_INPUT", message, { next: commandLine("help", "diff") });
  if (otherStep !== undefined) {
    if (/^\d+$/.test(other) && (choice.step ?? choice.site) === undefined) return { step: Number(other), otherStep };
    throw usage("Give two sessions, or one session and two step numbers.");
  }
  // A short number would otherwise be taken for the prefix of some session's id.
  const isStep = /^\d{1,3}$/.test(other) && !(await cli.store.header(other));
  if (isStep) throw usage(`Step ${other} needs a second step to compare with.`);
  return { other, ...choice };
}
