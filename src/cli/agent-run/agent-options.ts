import type { Command } from "commander";
import { RewindError } from "../../base/errors.js";
import type { ReplaySettings } from "../../runners/command/channel.js";
import { handlerCommand } from "../../runners/command/handler-command.js";
import type { Launch } from "../../runners/command/run-command.js";
import type { Session } from "../../session/session.js";
import type { Cli } from "../cli.js";
import { addIgnoreOptions, repeatable } from "../options.js";
import { launchOf } from "./launch.js";

export interface AgentOptions {
  handler?: string;
  proxy?: boolean;
  ignore?: string[];
  ignorePattern?: string[];
  allowHost?: string[];
  realtime?: boolean;
}

/** How the agent is to be run against a session. */
export interface AgentChoice {
  launch: Launch;
  settings: ReplaySettings;
  proxy: boolean;
  /** The flags that said so, and with them the command: for suggesting the next one. */
  words: string[];
}

export function addAgentOptions(command: Command): Command {
  return addIgnoreOptions(command)
    .option("--handler <module#export>", "in place of a command, call this function with each turn's recorded input")
    .option("--proxy", "answer through OPENAI_BASE_URL and ANTHROPIC_BASE_URL, for any language (default: as recorded)")
    .option("--no-proxy", "run in process, although the session was recorded with --proxy")
    .option("--allow-host <host>", "let the agent connect to this host or host:port (repeatable)", repeatable);
}

/** Nothing when the user gave neither a command nor a handler. */
export function agentChoiceOf(cli: Cli, session: Session, options: AgentOptions): AgentChoice | undefined {
  const { handler, ignore = [], ignorePattern = [], allowHost = [], realtime } = options;
  if (handler === undefined && cli.agentCommand.length === 0) return undefined;
  if (handler !== undefined && (cli.agentCommand.length > 0 || options.proxy)) {
    throw new RewindError("BAD_INPUT", "--handler takes the place of a command, and of --proxy.");
  }
  const proxy = handler === undefined && (options.proxy ?? session.facts.proxy !== undefined);
  const repeated = Object.entries({ "--ignore": ignore, "--ignore-pattern": ignorePattern, "--allow-host": allowHost });
  const flags = [
    ...(proxy ? ["--proxy"] : options.proxy === false ? ["--no-proxy"] : []),
    ...(handler === undefined ? [] : ["--handler", handler]),
    ...repeated.flatMap(([flag, values]) => values.flatMap((value) => [flag, value])),
  ];
  return {
    launch: { ...launchOf(cli), ...(handler !== undefined && { command: handlerCommand(handler) }) },
    settings: {
      ignore: { paths: ignore, patterns: ignorePattern },
      allowHosts: allowHost,
      realtime,
      byTurns: handler !== undefined,
    },
    proxy,
    words: handler === undefined ? [...flags, "--", ...cli.agentCommand] : flags,
  };
}
