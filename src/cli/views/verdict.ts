/** How a replay or a fork went, on stderr. Each function ends on the verdict, and sets the exit code. */

import { withFlags } from "../../base/advice.js";
import { counted, dollars, grouped, SEPARATOR } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import { PROXIED } from "../../operations/agent.js";
import type { ForkOutput } from "../../operations/fork.js";
import { describeInput, type ReplayResult } from "../../operations/replay.js";
import type { Session } from "../../session/session.js";
import { type Cli, ExitCode } from "../cli.js";
import { renderAdjustments } from "./adjustments.js";
import { driftJson, printDrift } from "./drift.js";

const STOPS: Record<string, string> = {
  ended: "ran past the recording",
  unservable: "could not be served",
  effect: "was stopped",
};
const INPUTS_NAMED = 3;

export function reportReplay(cli: Cli, result: ReplayResult, aside = ""): void {
  const { id, served, drift, inputs, exitCode, recordedExitCode, details } = result;
  const { verdict, session, agent } = details;
  for (const warning of result.warnings) cli.warn(warning);
  if (drift) printDrift(cli, drift, details);
  if (result.matched && inputs.length > 0) {
    const more = inputs.length > INPUTS_NAMED ? [`and ${inputs.length - INPUTS_NAMED} more`] : [];
    const named = [...inputs.slice(0, INPUTS_NAMED).map(describeInput), ...more].join("; ");
    cli.err.print(cli.err.paint("dim", safeLine(`This made no difference: ${named}.`)));
  }
  if (verdict.kind === "empty") explainEmpty(cli, session, agent?.command);

  const hasFailed = "drift" in verdict || verdict.kind === "empty" || (!result.matched && exitCode === 0);
  cli.exitCode = hasFailed ? ExitCode.drift : exitCode;
  const ending =
    "drift" in verdict || verdict.kind === "empty"
      ? `exit code ${cli.exitCode}`
      : compareExits(exitCode, recordedExitCode);
  const color = result.matched ? "green" : verdict.kind === "interrupted" ? "yellow" : "red";
  const headline = cli.err.paint(color, safeLine(`Replay of "${id}" ${describeVerdict(result)}`));
  cli.err.print(`${headline}: ${counted(served, "step")} served; ${aside}${ending}.`);
  cli.printJson({ ...result, drift: driftJson(drift) });
}

function describeVerdict({ drift, blocked, verdict }: ReplayResult): string {
  if (drift?.reason === "output") return "drifted in its output";
  if (drift) return `${STOPS[drift.reason] ?? "drifted"} at step ${drift.step}`;
  if (verdict === "blocked") return `was stopped at a connection to ${blocked.join(", ")}, which it blocked`;
  if (verdict === "empty") return "shows nothing";
  if (verdict === "otherExit") return "ended differently";
  return verdict === "interrupted" ? "was interrupted" : "matched";
}

/** For a session with no step: what the agent may be, and what to do. */
export function explainEmpty(cli: Cli, { id, facts }: Session, command: readonly string[] = []): void {
  const call = facts.proxy ? `to ${PROXIED}` : "that we capture";
  const why =
    facts.process || facts.proxy ? `the agent made no call ${call}` : "the command started no Node or Python process";
  cli.warn(`Session "${id}" captured nothing: ${why}. It is incomplete, and no replay of it can match.`);
  if (facts.proxy || command.length === 0) return;
  cli.err.print(
    "The agent may have ended before its first call. If it makes its calls outside Node.js and Python, use the proxy.",
  );
  cli.printNext(cli.suggest("record", "--proxy", "--", ...command));
}

function compareExits(now: number, recorded: number | null): string {
  if (recorded === null) return `exit code ${now} (the session has none to compare)`;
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
  for (const line of renderAdjustments(result.adjustments)) err.print(line);
  if (stopped) err.print(`\n${err.paint("yellow", safeLine(withFlags(stopped.message)))}`);
  if (!stopped && forked.run.forkedAt === undefined && parent.step === details.session.steps.length)
    err.print("Every step matched and the output differs, so the fork holds the new output.");
  err.print(`Forked "${safeLine(parent.id)}" at step ${parent.step} as "${id}"${stopped ? ", unfinished" : ""}.`);
  err.print(facts.filter(Boolean).join(SEPARATOR));
  const replay = agent && !stopped && cli.advise({ operation: "replay", input: { session: child, ...agent } });
  cli.printNext(cli.suggest("diff", selector, child), replay);
  cli.exitCode = forkExitCode(result);
}

function forkExitCode({ stopped, reachedGoal, exitCode }: ForkOutput): number {
  // A goal that names a new tool is reached exactly where the fork stops.
  if (stopped?.reason === "tool-miss" && reachedGoal) return ExitCode.fine;
  if (stopped?.reason === "interrupted") return exitCode || ExitCode.interrupted;
  if (stopped) return ["provider-error", "not-stored"].includes(stopped.reason) ? ExitCode.checkFailed : ExitCode.drift;
  return reachedGoal === false ? ExitCode.checkFailed : exitCode;
}
