import { counted, dollars, grouped, SEPARATOR } from "../../base/quantities.js";
import type { Forked } from "../../explore/fork.js";
import type { Session } from "../../session/session.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { safeLine } from "../terminal.js";
import { exitCodeOf } from "./launch.js";

export interface ForkVerdict {
  parent: Session;
  forked: Forked;
  reachedGoal: boolean | null;
  /** How the user names the parent and the child, and what ran the agent. */
  names: { parent: string; child: string };
  agentWords?: string[];
}

export function forkJson({ parent, forked, reachedGoal }: ForkVerdict) {
  const { child, parentStep, tokensSpent, costUsd, divergedAtStep, stopped, trace, run } = forked;
  return {
    id: child.id,
    parent: { id: parent.id, step: parentStep },
    reachedGoal,
    tokensSpent,
    uncountedCalls: forked.uncountedCalls,
    divergedAtStep,
    costUsd,
    stopped: stopped ?? null,
    text: trace.text,
    toolCalls: trace.toolCalls,
    exitCode: exitCodeOf(run.exit),
    path: child.location,
  };
}

/** Prints how a fork went and what to run next, on stderr, and returns the exit code. */
export function reportFork(cli: Cli, { parent, forked, reachedGoal, names, agentWords }: ForkVerdict): number {
  const { child, parentStep, tokensSpent, costUsd, stopped, run } = forked;
  const { err } = cli;
  const served = child.steps.filter(({ provenance }) => provenance === "recorded").length;
  const facts = [
    `${counted(served, "step")} served, ${child.steps.length - served} new`,
    `${grouped(tokensSpent)} tokens spent${costUsd ? ` (${dollars(costUsd)})` : ""}`,
    ...(forked.uncountedCalls > 0 ? [`${counted(forked.uncountedCalls, "call")} reported no usage`] : []),
    ...(reachedGoal === null
      ? []
      : [reachedGoal ? err.paint("green", "goal reached") : err.paint("red", "goal missed")]),
  ];
  if (stopped) err.print(`\n${err.paint("yellow", safeLine(stopped.message))}`);
  err.print(`Forked "${safeLine(parent.id)}" at step ${parentStep} as "${child.id}"${stopped ? ", unfinished" : ""}.`);
  err.print(facts.join(SEPARATOR));
  const replay = agentWords && !stopped && cli.suggest("replay", names.child, ...agentWords);
  cli.printNext(cli.suggest("diff", names.parent, names.child), replay);

  // A goal that names a new tool is reached exactly where the fork stops.
  if (stopped?.reason === "tool-miss" && reachedGoal) return ExitCode.fine;
  if (stopped) return stopped.reason === "provider-error" ? ExitCode.checkFailed : ExitCode.drift;
  return reachedGoal === false ? ExitCode.checkFailed : exitCodeOf(run.exit);
}
