/** The flags of the commands that run the agent against a session, and what an operation makes of them. */
import type { Command } from "commander";
import { RewindError } from "../base/errors.js";
import type { ToolMissPolicy } from "../engine/fork/settings.js";
import type { Goals } from "../explore/goals.js";
import { agentRunner, PROXIED } from "../operations/agent.js";
import { TOOL_MISS_POLICIES } from "../operations/rerun.js";
import type { Launch } from "../runners/command/run-command.js";
import type { Cli } from "./cli.js";
import { addFlags, flag, flagGroup } from "./flags.js";
import { countFromOne, MATCHING, positiveNumber, repeatable } from "./options.js";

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

const AGENT = flagGroup("Running the agent", {
  handler: flag(
    "--handler <module#export>",
    "in place of a command, call this function with each turn's recorded input",
  ),
  proxy: flag("--proxy", `answer through ${PROXIED}, for any language (default: as recorded)`),
  noProxy: flag("--no-proxy", "run in process, although the session was recorded with --proxy"),
  asRecorded: flag("--as-recorded", "serve the recorded files and variables, also those that you have changed since"),
  allowHost: flag("--allow-host <host>", "let the agent connect to this host or host:port (repeatable)", repeatable),
  runEffects: flag(
    "--run-effects",
    "let what cannot be served, such as an unrecorded command, run for real; writes too, if the session recorded no files",
  ),
});

export function addAgentOptions(command: Command): Command {
  return addFlags(command, AGENT, MATCHING);
}

export const LIVE = flagGroup("Going live", {
  toolMiss: flag(
    "--tool-miss <policy>",
    "stop at, stub or run a tool call, command, statement or HTTP request that is not in the session (default: error)",
    TOOL_MISS_POLICIES,
  ),
  baseUrl: flag("--base-url <url>", "where live model calls go"),
  callTimeout: flag(
    "--call-timeout <seconds>",
    "how long a live model call may send nothing (default: 600)",
    positiveNumber,
  ),
});

export const DRIFT = flag(
  "--drift <policy>",
  "where the agent differs from the session, stop or go live (default: strict)",
  ["strict", "live"],
);

export const GOALS = flagGroup("Goals", {
  contains: flag("--goal-contains <text>", "the last answer must contain this text (repeatable)", repeatable),
  regex: flag("--goal-regex <re>", "the last answer must match this regular expression (repeatable)", repeatable),
  json: flag("--goal-json <path=value>", "the last answer, as JSON, must have this value (repeatable)", repeatable),
  tool: flag("--goal-tool <name>", "the model must ask for this tool (repeatable)", repeatable),
  command: flag(
    "--goal-command <cmd>",
    "this command must exit with 0 on the files that the run leaves (repeatable)",
    repeatable,
  ),
  timeout: flag("--goal-timeout <seconds>", "how long the goal's command may take (default: 600)", positiveNumber),
  scorer: flag("--scorer <module>", "a module whose default export scores a run, from 0 to 1"),
});

export const BUDGET = flagGroup("Budget", {
  usd: flag(
    "--max-usd <x>",
    "the most that all live calls together may cost, in US dollars at list prices",
    positiveNumber,
  ),
  tokens: flag("--max-tokens-spent <n>", "the most tokens that all live calls together may use", countFromOne),
});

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
