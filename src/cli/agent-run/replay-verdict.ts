import { counted } from "../../base/quantities.js";
import type { CommandReplay } from "../../runners/command/replay-command.js";
import { placeholderWarnings } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { safeLine } from "../terminal.js";
import { printDrift } from "../views/drift.js";
import { exitCodeOf } from "./launch.js";

/** Prints how a replay went, ending on the one line that gives the verdict, and returns the exit code. */
export function reportReplay(
  cli: Cli,
  selector: string,
  session: Session,
  replay: CommandReplay,
  agentWords: string[],
): number {
  const { drift, served, interrupted, blocked } = replay;
  const exitCode = exitCodeOf(replay.exit);
  const recordedExitCode = session.facts.exit ? exitCodeOf(session.facts.exit) : null;
  const warnings = [
    ...(session.facts.warnings ?? []).map((warning) => `When recording: ${warning}`),
    ...warningsOf(replay),
  ];
  for (const warning of warnings) cli.warn(warning);
  if (drift) printDrift(cli, drift, { selector, agentWords });

  const name = `Replay of "${safeLine(session.id)}"`;
  const count = `${counted(served.length, "step")} served`;
  if (drift) {
    const verdict =
      { ended: "ran past the recording", unservable: "could not be served" }[drift.reason as string] ?? "drifted";
    cli.err.print(
      `${cli.err.paint("red", `${name} ${verdict}`)} at step ${drift.step}: ${count}; exit code ${ExitCode.drift}.`,
    );
  } else {
    const doubt = interrupted
      ? "was interrupted"
      : blocked.length > 0 && `ran without ${safeLine(blocked.join(", "))}, which it blocked`;
    const verdict = doubt ? cli.err.paint("yellow", `${name} ${doubt}`) : cli.err.paint("green", `${name} matched`);
    cli.err.print(`${verdict}: ${count}; ${compareExits(exitCode, recordedExitCode)}.`);
  }

  if (cli.json) {
    const result = {
      id: session.id,
      agentRan: true,
      matched: !drift && !interrupted && blocked.length === 0,
      served: served.length,
    };
    cli.printJson({ ...result, exitCode, recordedExitCode, drift: drift ?? null, blocked, warnings });
  }
  return drift ? ExitCode.drift : exitCode;
}

function compareExits(now: number, recorded: number | null): string {
  if (recorded === null) return `exit code ${now}, and none was recorded`;
  return now === recorded ? `exit code ${now}, as recorded` : `exit code ${now}, but the recorded one was ${recorded}`;
}

function warningsOf({ served, origins, processes, unrecordedDraws }: CommandReplay): string[] {
  return [
    ...(processes === 0 ? ["The command started no Node process, so replay controlled nothing that it did."] : []),
    ...unrecordedDraws.map(
      (file) => `${file} read a clock or a random value that is not in the recording, and got a fresh one.`,
    ),
    ...origins.map((origin) => `Model calls were addressed to ${origin}.`),
    ...placeholderWarnings(served, "was"),
  ];
}
