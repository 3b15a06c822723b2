import type { Command } from "commander";
import { RewindError } from "../../../exporters/errors.js";
import { replayCommand } from "../../capture/launch/replay-command.js";
import { commandLine } from "../../session/command-line.js";
import { openSession } from "../../session/locate.js";
import { refuseAltered } from "../../session/session.js";
import { launchOf } from "../agent-run/launch.js";
import { reportReplay } from "../agent-run/replay-verdict.js";
import type { Cli } from "../cli.js";
import { repeatable } from "../options.js";

interface Options {
  ignore?: string[];
  ignorePattern?: string[];
  allowHost?: string[];
  realtime?: boolean;
}

export function declare(command: Command, cli: Cli): void {
  command
    .usage("[options] <session> [-- <command...>]")
    .argument("<session>")
    .option("--ignore <path>", "leave this JSON path out of matching (repeatable)", repeatable)
    .option("--ignore-pattern <re>", "leave text that matches out of matching (repeatable)", repeatable)
    .option("--allow-host <host>", "let the agent connect to this host or host:port (repeatable)", repeatable)
    .option("--realtime", "keep the recorded pace")
    .allowExcessArguments()
    .action((selector: string, options: Options) => replay(cli, selector, options, command.args.slice(1)));
}

async function replay(cli: Cli, selector: string, options: Options, strayWords: string[]): Promise<void> {
  if (strayWords.length > 0) {
    throw new RewindError("BAD_INPUT", 'replay takes one session, and the agent\'s command after "--".', {
      next: commandLine("replay", selector, "--", ...(cli.agentCommand.length > 0 ? cli.agentCommand : strayWords)),
    });
  }
  const session = await openSession(selector, cli.store);
  refuseAltered(session);
  if (cli.agentCommand.length === 0) {
    const { playBack } = await import("../agent-run/play-back.js");
    process.exitCode = await playBack(cli, selector, session);
    return;
  }
  const { ignore = [], ignorePattern = [], allowHost = [], realtime } = options;
  const settings = { ignore: { paths: ignore, patterns: ignorePattern }, allowHosts: allowHost, realtime };
  const flags = Object.entries({ "--ignore": ignore, "--ignore-pattern": ignorePattern, "--allow-host": allowHost });
  const words = flags.flatMap(([flag, values]) => values.flatMap((value) => [flag, value]));
  process.exitCode = reportReplay(cli, selector, session, await replayCommand(session, launchOf(cli), settings), words);
}
