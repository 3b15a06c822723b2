import { type AgentRun, afterLeftOvers, type ForkLaunch } from "../fork-launch.js";
import { Channel, type ReplaySettings, reportsOf } from "./channel.js";
import { refuseOtherLanguage, replayOutcome, replayPlan } from "./replay-command.js";
import { recordedEnv } from "./replay-env.js";
import { type Launch, runCommand } from "./run-command.js";

/** Runs a Node agent as a fork. It keeps its own keys and base URLs, so its live calls go where it sends them. */
export async function forkCommand(
  { parent, child, settings, rules }: ForkLaunch,
  launch: Launch,
  replay: ReplaySettings = {},
): Promise<AgentRun> {
  refuseOtherLanguage(parent, launch.command);
  const channel = Channel.create();
  try {
    const plan = { ...replayPlan(parent, replay, channel), rules, record: child.target, fork: settings };
    const result = await runCommand(
      { ...launch, env: recordedEnv(parent.facts, launch.env ?? process.env) },
      plan,
      channel,
    );
    const reports = channel.reports();
    child.failures.push(...reportsOf(reports, "failed").map(({ message }) => message));
    const run = {
      exit: result.exit,
      interrupted: result.interrupted,
      result: launch.stdout === "capture" ? result.output : undefined,
      forkedAt: reportsOf(reports, "forked")[0]?.step,
      drift: reportsOf(reports, "drift")[0]?.drift,
    };
    return afterLeftOvers(run, replayOutcome(parent, reports, result, replay).drift, settings);
  } finally {
    channel.close();
  }
}
