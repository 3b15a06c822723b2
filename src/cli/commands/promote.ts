import { createRequire } from "node:module";
import { type Command, Option } from "commander";
import { PROGRAM, shellWords } from "../../base/command-line.js";
import { RewindError } from "../../base/errors.js";
import { openSession } from "../../catalog/locate.js";
import { sharedPromptNote } from "../../explore/shared-prompt.js";
import { wasMadeUp } from "../../inspect/totals.js";
import { Fixture } from "../../operations/fixtures/fixture.js";
import { namesOutsideFile, portableWord, relativePath } from "../../operations/promote/portable.js";
import { type Promoted, type Promotion, promote } from "../../operations/promote/promote.js";
import { RUNNERS, type Runner } from "../../operations/promote/test-source.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { type AgentOptions, addAgentOptions, agentChoiceOf } from "../agent-run/agent-options.js";
import { warnOfRepeats } from "../agent-run/fork-agent.js";
import type { Cli } from "../cli.js";
import { addGoalOptions, type GoalOptions, goalsOf } from "../fork-options.js";
import { safeText } from "../terminal.js";

interface Flags extends GoalOptions, AgentOptions {
  out: string;
  runner: Runner;
  name?: string;
  force?: boolean;
}

export function declare(command: Command, cli: Cli): void {
  command
    .usage("[options] <session> --out <dir> -- <command...>")
    .argument("<session>")
    .requiredOption("--out <dir>", "the folder for the test file and its session")
    .addOption(new Option("--runner <name>", "the test runner").choices(Object.keys(RUNNERS)).default("node"))
    .option("--name <name>", "the name of the test and its file (default: the session's id)")
    .option("--force", "replace a test of that name, and its session");
  addAgentOptions(addGoalOptions(command)).action((selector: string, flags: Flags) =>
    promoteCommand(cli, selector, flags),
  );
}

async function promoteCommand(cli: Cli, selector: string, flags: Flags): Promise<void> {
  const { out, runner, force = false } = flags;
  if (out === "") throw new RewindError("BAD_INPUT", "--out is empty.", { next: "Give it a folder." });
  const session = await openSession(selector, cli.store);
  refuseUnreplayable(session);
  const choice = agentChoiceOf(cli, session, flags);
  if (!choice) {
    throw new RewindError("BAD_INPUT", "promote needs the agent. A command stored in a session is never run.", {
      next: "Add its command, as in: -- node agent.mjs. Or give --handler.",
    });
  }
  warnOfRepeats(cli, session, undefined, choice);
  // Before the trial, since it also explains why that may fail.
  const note = sharedPromptNote(session);
  if (note) cli.warn(note);
  const name = flags.name ?? nameOf(session);
  const promoted = await promote(session, { out, name, runner, force, test: testOf(cli, flags, choice.proxy) });

  const { file, awaitsFixAtStep } = promoted;
  const warnings = warningsOf(session, promoted);
  for (const warning of warnings) cli.warn(warning);
  const shown = (target: string) => relativePath(process.cwd(), target);
  const run = shellWords([...RUNNERS[runner].command, shown(file)]);
  if (cli.json) {
    const passes = awaitsFixAtStep === null;
    return cli.printJson({
      id: session.id,
      file,
      session: promoted.session,
      runner,
      run,
      passes,
      warnings: note ? [note, ...warnings] : warnings,
    });
  }
  const standing =
    awaitsFixAtStep === null
      ? "The test passes, offline."
      : `The test fails until the agent itself sends the edited request of step ${awaitsFixAtStep}. Put the fix in its code.`;
  cli.err.print(safeText(`Wrote ${shown(file)} and ${shown(promoted.session)}/. Commit both.\n${standing}`));
  cli.printNext(safeText(run));
}

/** The id of a received session is a label from outside, and need not be a file name. */
function nameOf({ id }: Session): string {
  return new Fixture(id, ".").id;
}

function testOf(cli: Cli, flags: Flags, proxy: boolean): Promotion["test"] {
  const portable = (word: string) => portableWord(word, process.cwd());
  const { handler, scorer, ignore: paths, ignorePattern: patterns } = flags;
  return {
    command: handler === undefined ? cli.agentCommand.map(portable) : undefined,
    handler: handler && portable(handler),
    proxy: proxy || undefined,
    ignore: (paths ?? patterns) && { paths, patterns },
    allowHosts: flags.allowHost,
    goals: goalsOf(flags),
    scorer: scorer && portable(scorer),
  };
}

/** What would make the test weaker than it looks, or fail on another machine. */
function warningsOf({ steps }: Session, { file, test }: Promoted): string[] {
  const { command = [], handler = "", scorer = "", goals, exitCode } = test;
  const outside = [...command, handler, scorer].filter(namesOutsideFile);
  const madeUp = steps.filter(hasMadeUpAnswer).map(({ step }) => step);
  const warnings = [
    !goals && !scorer && "The test has no goal, so REWIND_MODE=update will accept any answer.",
    madeUp.length > 0 &&
      `The answer of step ${madeUp.join(", ")} was made up in a fork. The test serves it, and cannot tell if the real one is fixed.`,
    exitCode !== undefined &&
      `The agent ends with exit code ${exitCode}, as it did when recording. The test expects that.`,
    outside.length > 0 &&
      `The test names files outside this folder, which another machine may lack: ${outside.join(", ")}.`,
    !findsPackage(file) && `The test imports ${PROGRAM}, so install it there: npm install --save-dev ${PROGRAM}`,
  ];
  return warnings.filter((warning) => warning !== false);
}

function hasMadeUpAnswer(step: Step): boolean {
  return wasMadeUp(step) || (step.provenance === "edited" && step.kind !== "model");
}

function findsPackage(file: string): boolean {
  try {
    return Boolean(createRequire(file).resolve(`${PROGRAM}/testing`));
  } catch {
    return false;
  }
}
