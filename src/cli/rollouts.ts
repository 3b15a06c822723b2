/** What `search`, `blame` and `experiment` share: they run many forks within a budget, and judge each. */

import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Command } from "commander";
import type { Advice } from "../base/advice.js";
import { RewindError } from "../base/errors.js";
import type { BudgetLimits } from "../explore/budget.js";
import {
  type AgentFlags,
  type AgentLaunch,
  addAgentOptions,
  BUDGET,
  forkContext,
  GOALS,
  goalsOf,
  LIVE,
} from "./agent-options.js";
import { type Cli, ExitCode } from "./cli.js";
import { addFlags } from "./flags.js";
import { onFirstSignal } from "./interruption.js";
import { countFromOne, DRY_RUN } from "./options.js";

export interface RolloutFlags extends AgentFlags, Omit<BudgetLimits, "maxTokens"> {
  maxTokensSpent?: number;
  resume?: string;
}

/** They choose code to run, where calls go or what is served. */
// biome-ignore format: one list
const NEVER_SAVED = [
  "scorer", "toolMiss", "baseUrl", "callTimeout", "handler", "proxy", "ignore", "ignorePattern", "ignoreHeader",
  "allowHost", "ignoreHost", "asRecorded", "ignoreOutput", "runEffects",
];

export function addRolloutOptions(command: Command, defaultRollouts: number | string): Command {
  command
    .option("--max-rollouts <n>", `the most forks to run, failed ones too (default: ${defaultRollouts})`, countFromOne)
    .option("--concurrency <n>", "how many forks run at a time (default: 1)", countFromOne)
    .option("--resume <id>", `go on with a saved ${command.name()}, or with "latest"`);
  return addAgentOptions(addFlags(command, DRY_RUN, GOALS, BUDGET, LIVE));
}

export function budgetOf({ maxRollouts, maxTokensSpent, maxUsd, concurrency }: RolloutFlags): BudgetLimits {
  return { maxRollouts, maxTokens: maxTokensSpent, maxUsd, concurrency };
}

/** The flags with which to go on: the id, the limit that stopped it doubled, and what a saved file never chooses. */
export function flagsToResume(
  cli: Cli,
  flags: RolloutFlags,
  { id, stoppedReason, budget }: { id: string; stoppedReason: string | null; budget: BudgetLimits },
): Advice["input"] {
  const raised = (stop: string, limit = 0) => (stoppedReason === stop ? 2 * limit : undefined);
  const isGoal = (name: string) => name.startsWith("goal") && flags.goalCommand !== undefined;
  return {
    resume: id,
    maxRollouts: raised("max-rollouts", budget.maxRollouts),
    maxTokensSpent: raised("max-tokens", budget.maxTokens),
    maxUsd: raised("max-usd", budget.maxUsd),
    ...Object.fromEntries(Object.entries(flags).filter(([name]) => isGoal(name) || NEVER_SAVED.includes(name))),
    command: cli.agentCommand.length > 0 ? cli.agentCommand : undefined,
  };
}

/** A job that is resumed has its goal already. */
function requireGoal(flags: RolloutFlags): void {
  if (flags.dryRun || flags.resume !== undefined || goalsOf(flags) || flags.scorer !== undefined) return;
  const next = "Add --goal-contains, --goal-regex, --goal-json, --goal-tool, --goal-command or --scorer.";
  throw new RewindError("BAD_INPUT", "This needs a goal or a scorer, to judge its rollouts.", { next });
}

/** Gives `work` the agent, the scorer and a signal. The first Ctrl-C aborts the signal, so that `work` can keep what it has. */
export async function runRollouts<T>(
  cli: Cli,
  flags: RolloutFlags,
  work: (context: object) => Promise<T>,
  onOutput?: AgentLaunch["onOutput"],
): Promise<T> {
  requireGoal(flags);
  // The same code is started many times, and from Node 22 on it is then compiled only once.
  const cache = path.join(os.tmpdir(), `rewind-otel-compiled-${randomUUID()}`);
  const env = { ...cli.env, NODE_COMPILE_CACHE: cli.env.NODE_COMPILE_CACHE || cache };
  // The agent's stdout is kept for the scorer: that of many rollouts at once would be unreadable.
  const context = await forkContext(cli, flags, { stdout: "capture", onOutput, env });
  fs.mkdirSync(cache, { mode: 0o700 });
  const controller = new AbortController();
  // Each running agent has listeners of its own, and Node takes more than ten for a leak.
  setMaxListeners(0, process);
  const stopListening = onFirstSignal(["SIGINT", "SIGTERM"], () => {
    controller.abort();
    cli.err.print("\nStopping. No more rollouts will start.");
  });
  return work({ ...context, signal: controller.signal }).finally(() => {
    stopListening();
    fs.rmSync(cache, { recursive: true, force: true });
  });
}

/** A limit that could not be kept is bad input, whatever was found before that. */
export function exitCodeAfter(stoppedReason: string | null, hasFound: boolean): number {
  if (stoppedReason === "interrupted") return ExitCode.interrupted;
  if (stoppedReason === "unknown-price" || stoppedReason === "unknown-usage") return ExitCode.badInput;
  return hasFound ? ExitCode.fine : ExitCode.checkFailed;
}
