/** How a replay or a fork went, on stderr. Each function ends on the verdict, and sets the exit code. */
import { withFlags } from "../../base/advice.js";
import { counted, dollars, grouped, SEPARATOR } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { ForkOutput } from "../../operations/fork.js";
import type { ReplayResult } from "../../operations/replay.js";
import { type Cli, ExitCode } from "../cli.js";
import { driftJson, printDrift } from "./drift.js";

const STOPS: Record<string, string> = {
  ended: "ran past the recording",
  unservable: "could not be served",
  effect: "was stopped",
};

export function reportReplay(cli: Cli, result: ReplayResult, aside = ""): void {
  const { id, served, drift, blocked, exitCode, recordedExitCode, details } = result;
  const { verdict } = details;
  for (const warning of result.warnings) cli.warn(warning);
  if (drift) printDrift(cli, drift, details);

  cli.exitCode = "drift" in verdict ? ExitCode.drift : exitCode;
  const [color, how] = ((): ["red" | "yellow" | "green", string] => {
    if (drift) return ["red", `${STOPS[drift.reason] ?? "drifted"} at step ${drift.step}`];
    if (verdict.kind === "blocked") return ["red", `ran without ${safeLine(blocked.join(", "))}, which it blocked`];
    return verdict.kind === "interrupted" ? ["yellow", "was interrupted"] : ["green", "matched"];
  })();
  const ending = "drift" in verdict ? `exit code ${cli.exitCode}` : compareExits(exitCode, recordedExitCode);
  cli.err.print(
    `${cli.err.paint(color, `Replay of "${safeLine(id)}" ${how}`)}: ${counted(served, "step")} served; ${aside}${ending}.`,
  );
  cli.printJson({ ...result, drift: driftJson(drift) });
}

function compareExits(now: number, recorded: number | null): string {
  if (recorded === null) return `exit code ${now}, and none was recorded`;
  return now === recorded ? `exit code ${now}, as recorded` : `exit code ${now}, but the recorded one was ${recorded}`;
}

export function reportFork(cli: Cli, result: ForkOutput): void {
  const { id, parent, tokensSpent, uncountedCalls, costUsd, reachedGoal, stopped, details } = result;
  const { selector, childSelector: child, agent, forked } = details;
  const { err } = cli;
  cli.printJson(result);

  const { steps } = forked.child;
  const served = steps.filter(({ provenance }) => provenance === "recorded").length;
  const facts = [
    `${counted(served, "step")} served, ${steps.length - served} new`,
    `${grouped(tokensSpent)} tokens spent${costUsd ? ` (${dollars(costUsd)})` : ""}`,
    uncountedCalls > 0 && `${counted(uncountedCalls, "call")} reported no usage`,
    reachedGoal !== null && (reachedGoal ? err.paint("green", "goal reached") : err.paint("red", "goal missed")),
  ];
  if (stopped) err.print(`\n${err.paint("yellow", safeLine(withFlags(stopped.message)))}`);
  err.print(`Forked "${safeLine(parent.id)}" at step ${parent.step} as "${id}"${stopped ? ", unfinished" : ""}.`);
  err.print(facts.filter(Boolean).join(SEPARATOR));
  const replay = agent && !stopped && cli.advise({ operation: "replay", input: { session: child, ...agent } });
  cli.printNext(cli.suggest("diff", selector, child), replay);
  cli.exitCode = forkExitCode(result);
}

function forkExitCode({ stopped, reachedGoal, exitCode }: ForkOutput): number {
  // A goal that names a new tool is reached exactly where the fork stops.
  if (stopped?.reason === "tool-miss" && reachedGoal) return ExitCode.fine;
  if (stopped) return stopped.reason === "provider-error" ? ExitCode.checkFailed : ExitCode.drift;
  return reachedGoal === false ? ExitCode.checkFailed : exitCode;
}
