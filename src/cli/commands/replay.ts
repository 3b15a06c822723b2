import type { Command } from "commander";
import { RewindError } from "../../../exporters/errors.js";
import type { ReplaySettings } from "../../capture/channel.js";
import { replayCommand } from "../../capture/launch/replay-command.js";
import { commandLine } from "../../session/command-line.js";
import { openSession } from "../../session/locate.js";
import { refuseAltered } from "../../session/session.js";
import { launchOf } from "../agent-run/launch.js";
import { reportReplay } from "../agent-run/replay-verdict.js";
import type { Cli } from "../cli.js";

export function declare(command: Command, cli: Cli): void {
  command
    .usage("[options] <session> [-- <command...>]")
    .argument("<session>")
    .allowExcessArguments()
    .action((selector: string, settings: ReplaySettings) => replay(cli, selector, settings, command.args.slice(1)));
}

async function replay(cli: Cli, selector: string, settings: ReplaySettings, strayWords: string[]): Promise<void> {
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
  process.exitCode = reportReplay(cli, selector, session, await replayCommand(session, launchOf(cli), settings));
}
