import os from "node:os";
import type { Launch } from "../../runners/command/run-command.js";
import type { Exit } from "../../session/facts.js";
import type { Cli } from "../cli.js";

/** Stdout is the agent's alone, unless `--json` needs it. */
export function launchOf(cli: Cli): Launch {
  return { command: cli.agentCommand, stdout: cli.json ? "stderr" : "stdout" };
}

/** As a shell reports it: 128 plus the number of the signal. */
export function exitCodeOf({ code, signal }: Exit): number {
  return code ?? 128 + (os.constants.signals[signal as NodeJS.Signals] ?? 0);
}
