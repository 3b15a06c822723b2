import type { Command } from "commander";
import { commandLine } from "../../base/command-line.js";
import { RewindError } from "../../base/errors.js";
import { selectorOf } from "../../catalog/locate.js";
import { diffSessions } from "../../inspect/diff/diff-sessions.js";
import { diffSteps } from "../../inspect/diff/diff-steps.js";
import { type StepChoice, selectStep } from "../../inspect/select-step.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { wholeNumber } from "../options.js";
import { openForReading } from "../reading.js";
import { renderSessionDiff, renderStepDiff } from "../views/diff.js";

interface DiffOptions extends StepChoice {
  full?: boolean;
}

export function declare(command: Command, cli: Cli): void {
  command
    .argument("<session>")
    .argument("<other>", "a second session, or the first of two steps")
    .argument("[m]", "the second step", wholeNumber)
    .option("--step <n>", "compare only this step of two sessions", wholeNumber)
    .option("--site <name>", "compare only the step made at this named site")
    .option("--full", "do not shorten long texts")
    .action(async (selector: string, other: string, second: number | undefined, options: DiffOptions) => {
      const same = await compare(await openForReading(selector, cli), other, second, options, cli);
      if (!same) cli.exitCode = ExitCode.checkFailed;
    });
}

async function compare(
  a: Session,
  other: string,
  second: number | undefined,
  options: DiffOptions,
  cli: Cli,
): Promise<boolean> {
  const stepOf = (session: Session, choice: StepChoice) =>
    selectStep(session, choice, { selector: selectorOf(session, cli.store) });
  const hasChoice = options.step !== undefined || options.site !== undefined;
  if (second !== undefined) {
    if (hasChoice || !/^\d+$/.test(other)) throw usage("Give two sessions, or one session and two step numbers.");
    return printSteps(stepOf(a, { step: Number(other) }), stepOf(a, { step: second }), options, cli);
  }
  // A short number would otherwise be taken for the prefix of some session's id.
  if (/^\d{1,3}$/.test(other) && !(await cli.store.header(other)))
    throw usage(`Step ${other} needs a second step to compare with.`);
  const b = await openForReading(other, cli);
  if (hasChoice) return printSteps(stepOf(a, options), stepOf(b, options), options, cli);
  const diff = await diffSessions(a, b);
  cli.printResult(diff, () => renderSessionDiff(diff, cli.out, options.full));
  return diff.same;
}

async function printSteps(a: Step, b: Step, { full }: DiffOptions, cli: Cli): Promise<boolean> {
  const diff = await diffSteps(a, b);
  cli.printResult(diff, () => renderStepDiff(diff, cli.out, full));
  return diff.same;
}

function usage(message: string): RewindError {
  return new RewindError("BAD_INPUT", message, { next: commandLine("help", "diff") });
}
