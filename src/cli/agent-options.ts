/** The flags of the commands that run the agent against a session, and what an operation makes of them. */
import { type Command, Option } from "commander";
import { RewindError } from "../base/errors.js";
import type { ToolMissPolicy } from "../engine/fork/settings.js";
import type { Goals } from "../explore/goals.js";
import { agentRunner, PROXIED } from "../operations/agent.js";
import { TOOL_MISS_POLICIES } from "../operations/rerun.js";
import type { Launch } from "../runners/command/run-command.js";
import type { Cli } from "./cli.js";
import { addIgnoreHostOption, addIgnoreOptions, positiveNumber, repeatable } from "./options.js";

/** Those that the command line reads itself. The others go to the operation as they are. */
export interface AgentFlags {
  handler?: string;
  proxy?: boolean;
  turn?: number;
  toolMiss?: ToolMissPolicy;
  baseUrl?: string;
  dryRun?: boolean;
  goalContains?: string[];
  goalRegex?: string[];
  goalJson?: string[];
  goalTool?: string[];
  goalCommand?: string[];
  goalTimeout?: number;
  scorer?: string;
}

export type AgentLaunch = Partial<Pick<Launch, "stdout" | "onOutput" | "env">>;

export function addAgentOptions(command: Command): Command {
  return addIgnoreHostOption(addIgnoreOptions(command))
    .option("--handler <module#export>", "in place of a command, call this function with each turn's recorded input")
    .option("--proxy", `answer through ${PROXIED}, for any language (default: as recorded)`)
    .option("--no-proxy", "run in process, although the session was recorded with --proxy")
    .option("--allow-host <host>", "let the agent connect to this host or host:port (repeatable)", repeatable)
    .option("--as-recorded", "serve the recorded files and variables, also those that you have changed since")
    .option("--ignore-output", "do not compare what the agent prints")
    .option("--run-effects", "let what cannot be served, such as an unrecorded connection, run for real");
}

/** For everything that goes live from a session. */
export function addLiveOptions(command: Command): Command {
  const toolMiss = "for a tool, command, statement or HTTP call that the parent did not make (default: error)";
  return command
    .addOption(new Option("--tool-miss <policy>", toolMiss).choices(TOOL_MISS_POLICIES))
    .option("--base-url <url>", "where live model calls go")
    .option("--call-timeout <seconds>", "how long a live model call may send nothing (default: 600)", positiveNumber)
    .option("--dry-run", "show what would be sent, with no key and no call");
}

export function addGoalOptions(command: Command): Command {
  return command
    .option("--goal-contains <text>", "the last answer must hold this text (repeatable)", repeatable)
    .option("--goal-regex <re>", "the last answer must match (repeatable)", repeatable)
    .option("--goal-json <path=value>", "the last answer, as JSON, must have this value (repeatable)", repeatable)
    .option("--goal-tool <name>", "the model must ask for this tool (repeatable)", repeatable)
    .option("--goal-command <cmd>", "this must exit with 0 on the files that the run leaves (repeatable)", repeatable)
    .option("--goal-timeout <seconds>", "how long that command may take (default: 600)", positiveNumber)
    .option("--scorer <module>", "a module whose default export judges a rollout, from 0 to 1");
}

/** Nothing when the user gave neither a command nor a handler. Stdout is the agent's, unless `--json` needs it. */
export function runnerOf(cli: Cli, flags: AgentFlags, launch?: AgentLaunch) {
  const { handler, proxy } = flags;
  const command = cli.agentCommand.length > 0 ? cli.agentCommand : undefined;
  if (handler === undefined && !command) return undefined;
  if (handler !== undefined && (command || proxy))
    throw new RewindError("BAD_INPUT", "--handler takes the place of a command, and of --proxy.");
  return agentRunner({ proxy, handler, command }, { env: cli.env, stdout: cli.json ? "stderr" : "stdout", ...launch });
}

export function goalsOf(flags: AgentFlags): Goals | undefined {
  const { goalContains: contains, goalRegex: regex, goalJson: json, goalTool: tool } = flags;
  const { goalCommand: command, goalTimeout: timeoutSeconds } = flags;
  if (timeoutSeconds !== undefined && !command)
    throw new RewindError("BAD_INPUT", "--goal-timeout needs --goal-command.");
  return (contains ?? regex ?? json ?? tool ?? command) && { contains, regex, json, tool, command, timeoutSeconds };
}

/** What an operation needs to run a fork and to judge it: the agent and the scorer. */
export async function forkContext(cli: Cli, flags: AgentFlags, launch?: AgentLaunch) {
  const runner = runnerOf(cli, flags, launch);
  if (flags.scorer === undefined) return { runner };
  const { loadScorer } = await import("../operations/load-scorer.js");
  return { runner, scorer: { name: flags.scorer, score: await loadScorer(flags.scorer) } };
}
