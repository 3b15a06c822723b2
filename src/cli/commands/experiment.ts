import fs from "node:fs";
import path from "node:path";
import { messageOf, RewindError } from "../../base/errors.js";
import { safeText } from "../../base/safe-text.js";
import type { ListFilter } from "../../catalog/list-filter.js";
import type { ExperimentProgress } from "../../explore/experiment/experiment-file.js";
import { experiment, hasRegressed, isInconclusive, runText, UNLIMITED_ROLLOUTS } from "../../operations/experiment.js";
import type { OperationEvent } from "../../operations/operation.js";
import { experimentJunit, experimentMarkdown } from "../../operations/report/experiment-reports.js";
import { goalsOf } from "../agent-options.js";
import { type Cli, type Declare, ExitCode } from "../cli.js";
import { EDITS, type EditFlags, editsOf } from "../edit-options.js";
import { addFlags } from "../flags.js";
import { countFromOne, FILTERS, STEP } from "../options.js";
import { ProgressBar } from "../progress-bar.js";
import {
  addRolloutOptions,
  budgetOf,
  exitCodeAfter,
  flagsToResume,
  type RolloutFlags,
  runRollouts,
} from "../rollouts.js";
import { renderEstimate, renderExperiment } from "../views/experiment.js";
import { describeSpent } from "../views/rollouts.js";

interface Flags extends RolloutFlags, EditFlags, ListFilter {
  markdown?: string;
  junit?: string;
}

const REPORTS = [
  ["markdown", experimentMarkdown],
  ["junit", experimentJunit],
] as const;

export const declare: Declare = (command, cli) => {
  command
    .usage("[options] [session...] [-- <command...>]")
    .argument("[session...]", "default: all that pass the filters, and are not forks")
    .option("--repeat <n>", "run each session this often, to tell the change from noise (default: 1)", countFromOne)
    .option("--markdown <file>", "write a summary in Markdown")
    .option("--junit <file>", "write JUnit XML, with a test for each session");
  addFlags(command, FILTERS, EDITS, STEP.step, STEP.site);
  addRolloutOptions(command, `all that are needed, up to ${UNLIMITED_ROLLOUTS}`).action(
    (sessions: string[], flags: Flags) => run(cli, sessions, flags),
  );
};

async function run(cli: Cli, sessions: string[], flags: Flags): Promise<void> {
  const input = {
    ...flags,
    sessions: sessions.length > 0 ? sessions : undefined,
    edits: editsOf(flags),
    goal: goalsOf(flags),
    budget: budgetOf(flags),
  };
  const reports = flags.dryRun
    ? []
    : REPORTS.flatMap(([name, render]) => (flags[name] ? { file: flags[name], render } : []));
  // A path that cannot be written is found before anything is paid for.
  for (const { file } of reports) writeReport(file, "", "a");

  const bar = new ProgressBar(cli.err, cli.err.stream.isTTY === true && cli.env.TERM !== "dumb");
  const hooks = {
    onProgress: (progress: ExperimentProgress) => bar.update(progress.done, progress.total, progressFacts(progress)),
    onEvent: (event: OperationEvent) => bar.above(() => cli.context.onEvent(event)),
  };
  const onOutput = (stream: string, text: string) =>
    stream === "stderr" && bar.above(() => cli.err.print(safeText(text).trimEnd()));
  const work = (context: object) => cli.run(experiment, input, { ...context, ...hooks });
  const result = await runRollouts(cli, flags, work, onOutput).finally(() => bar.end());
  if ("dryRun" in result) return cli.printResult(result, () => renderEstimate(result, cli.out));

  const pasteable = (command: string) => cli.pasteable(command);
  cli.printResult(result, () => renderExperiment(result, cli.out, pasteable));
  for (const { file, render } of reports) writeReport(file, render(result, pasteable));
  cli.exitCode = exitCodeAfter(result.stoppedReason, !hasRegressed(result));
  if (cli.exitCode === ExitCode.fine && isInconclusive(result)) cli.exitCode = ExitCode.drift;
  const again = { markdown: flags.markdown, junit: flags.junit, ...flagsToResume(cli, flags, result) };
  if (!cli.json && result.stoppedReason !== "finished")
    cli.printNext(cli.advise({ operation: "experiment", input: again }));
}

function progressFacts({ id, session, trial, ...spent }: ExperimentProgress): unknown[] {
  if (!session || !trial) return [`experiment ${id}`];
  const scores = "error" in trial ? undefined : [trial.before, trial.after].map(runText);
  const outcome = session.touched === false ? "untouched" : (scores?.join(" → ") ?? "unknown");
  return [describeSpent(spent), `${session.id} ${outcome}`];
}

function writeReport(file: string, text: string, flag = "w"): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { flag });
  } catch (cause) {
    throw new RewindError("BAD_INPUT", `Cannot write ${file}: ${messageOf(cause)}`, { cause });
  }
}
