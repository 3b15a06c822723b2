/** A fork whose goal may have commands. They must run before its workspace is deleted. */

import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";
import { ownHosts } from "../engine/fork/live-address.js";
import { mayBeMissed } from "../engine/fork/parent-answers.js";
import { ForkWorkspace } from "../engine/workspace/fork-workspace.js";
import type { Runner, RunOutcome } from "../runners/runner.js";
import type { Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { type Forked, type ForkRequest, fork } from "./fork/fork.js";
import { assertWorkspace, type CommandPlace, runIn, withWorkspace } from "./goal-command.js";
import { commandsOf, type Goal, UnknownGoalError } from "./goals.js";
import type { CommandResult, Trace } from "./trace.js";

export interface GoalForkRequest extends ForkRequest, CommandPlace {
  goal?: Goal | null;
}

/** `commands` are the results of those that ran. The first that fails is the last. */
export async function forkForGoal(parent: Session, request: GoalForkRequest, runner: Runner) {
  const { commands: wanted, timeoutSeconds } = commandsOf(request.goal);
  const commands: CommandResult[] = [];
  const trustedHosts = ownHosts(request.env ?? process.env);
  const settings = { ...request.settings, trustedHosts, needsWorkspace: wanted.length > 0 };
  if (wanted.length === 0) return { forked: await fork(parent, { ...request, settings }, runner), commands };

  let unknown: unknown;
  const runAll = async (runCommand: NonNullable<Trace["runCommand"]>) => {
    try {
      for (const command of wanted) {
        commands.push(await runCommand(command, timeoutSeconds));
        if (commands.at(-1)?.exitCode !== 0) return;
      }
    } catch (error) {
      unknown = error;
    }
  };
  const beforeCleanup = async (scratch: string, { drift, interrupted, forkedAt }: RunOutcome) => {
    const workspace = new ForkWorkspace(scratch);
    const hasEnded = !drift && !interrupted && forkedAt !== undefined;
    if (hasEnded && (workspace.made ?? workspace.problem)) await runAll(runIn(workspace, parent, request));
  };
  const forked: Forked = await fork(parent, { ...request, settings, beforeCleanup }, runner);
  if (forked.stopped || forked.run.interrupted) unknown = new UnknownGoalError("The fork did not run to its end.");
  // An agent that was killed may have made no workspace.
  if (!unknown && commands.length === 0)
    await withWorkspace(forked.child, request, ({ runCommand }) => runAll(runCommand));

  forked.trace.runCommand = async (command) => {
    const result = commands.find((one) => one.command === command);
    if (unknown || !result) throw unknown ?? new UnknownGoalError("It is not one of the goal's.");
    return result;
  };
  return { forked, commands };
}

/** Refuses, before anything is paid for, a goal whose commands could not be run after a fork at this step. */
export function assertCanRunGoal(
  parent: Session,
  from: Step,
  request: CommandPlace & { goal?: Goal | null },
  runner?: Runner,
) {
  if (commandsOf(request.goal).commands.length === 0) return;
  const name = option("goalCommand");
  const noAgent = `${name} judges the files that the agent leaves, so it needs the agent.`;
  assertInput(runner?.agent, noAgent, `Give the agent's command, or ${option("handler")}.`);
  const noFiles = `${name} needs a workspace, and the files of "${parent.id}" were not recorded.`;
  const hasFiles = parent.facts.roots && !(runner.agent.proxy ?? parent.facts.proxy);
  assertInput(hasFiles, noFiles, `Record a Node agent again, without ${option("proxy")}.`);
  assertWorkspace(parent, from.step, request);
}

/** Many rollouts would each stop at their first new command, after their model calls had been paid for. */
export function assertToolMissChosen(parent: Session, from: Step, goal: Goal | null | undefined, toolMiss?: string) {
  if (toolMiss !== undefined || commandsOf(goal).commands.length === 0) return;
  const first = parent.steps.slice(from.step).find((step) => mayBeMissed(parent, step));
  const why = `The agent runs commands or tools, as at step ${first?.step}. A rollout that changes other files must run them anew, and would stop there.`;
  const next = `Add ${option("toolMiss", "live")} to run them for real, each rollout in its own copy of the project. With ${option("toolMiss", "error")} such rollouts count as unknown.`;
  assertInput(!first, why, next);
}
