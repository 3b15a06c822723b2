import { CommanderError } from "commander";
import { withFlags } from "../base/advice.js";
import { PROGRAM } from "../base/command-line.js";
import { messageOf, RewindError } from "../base/errors.js";
import { safeText } from "../base/safe-text.js";
import type { DriftError } from "../engine/drift.js";
import { type Cli, ExitCode } from "./cli.js";

const EXIT_CODES: Record<string, number | undefined> = {
  CHECK_FAILED: ExitCode.checkFailed,
  INTEGRITY: ExitCode.checkFailed,
  PROVIDER_ERROR: ExitCode.checkFailed,
  DRIFT: ExitCode.drift,
};

/** Says what happened and what to run next, and gives the exit code. */
export async function reportFailure(error: unknown, cli: Cli, commandName?: string): Promise<number> {
  if (error instanceof CommanderError && error.exitCode === 0) return ExitCode.fine;
  const { code, message, next } = describeFailure(error, cli, commandName);
  if (isDriftError(error)) {
    const { printDrift } = await import("./views/drift.js");
    printDrift(cli, error.drift, { selector: error.selector });
  } else cli.err.print(`${cli.err.paint("red", "error:")} ${safeText(message)}`);
  cli.printNext(next);
  if (cli.env.REWIND_DEBUG && error instanceof Error) cli.err.print(safeText(error.stack ?? ""));
  cli.printJson({ error: { code, message, next: next ?? null } });
  return EXIT_CODES[code] ?? ExitCode.badInput;
}

function isDriftError(error: unknown): error is DriftError {
  return error instanceof RewindError && "drift" in error;
}

function describeFailure(error: unknown, cli: Cli, commandName?: string) {
  if (error instanceof RewindError) {
    // For the library's sake a message may end with its next step, which gets a line of its own here.
    const message = withFlags(error.next ? error.message.replace(` ${error.next}`, "") : error.message);
    return { code: error.code, message, next: error.next && cli.pasteable(error.next) };
  }
  if (error instanceof CommanderError) {
    const message = error.code === "commander.help" ? "No command was given." : error.message.replace(/^error: /, "");
    return { code: "BAD_INPUT", message, next: `${PROGRAM} ${commandName ? `${commandName} ` : ""}--help` };
  }
  const next = "This may be a bug of ours. Run it again with REWIND_DEBUG=1 to see where it happened.";
  return { code: "UNEXPECTED", message: messageOf(error), next };
}
