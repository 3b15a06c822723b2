import { type Command, Option } from "commander";
import { commandLine } from "../../base/command-line.js";
import { RewindError } from "../../base/errors.js";
import { openSession } from "../../catalog/locate.js";
import { replayAgent } from "../../runners/command/replay-agent.js";
import { refuseAltered } from "../../session/session.js";
import { type AgentOptions, addAgentOptions, agentChoiceOf } from "../agent-run/agent-options.js";
import { reportReplay } from "../agent-run/replay-verdict.js";
import type { Cli } from "../cli.js";
import { addLiveOptions, type LiveFlags } from "../fork-options.js";

interface Options extends AgentOptions, LiveFlags {
  drift?: "strict" | "live";
  id?: string;
  adapters?: string;
  showValues?: boolean;
}

export function declare(command: Command, cli: Cli): void {
  command.usage("[options] <session> [-- <command...>]").argument("<session>");
  addAgentOptions(command)
    .addOption(
      new Option(
        "--drift <policy>",
        "stop at a difference, or go live from it and save a fork (default: strict)",
      ).choices(["strict", "live"]),
    )
    .option("--id <id>", "with --drift live, the fork's name (default: the date and time)");
  addLiveOptions(command)
    .option("--realtime", "keep the recorded pace")
    .option("--adapters <module>", "feed the recorded inputs to this module's adapters, which run for real")
    .option("--show-values", "with --adapters, show the values that differ as well as their fingerprints")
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
  if (options.adapters !== undefined) {
    const { replayAdapters } = await import("../agent-run/adapters.js");
    const ignore = { paths: options.ignore, patterns: options.ignorePattern };
    process.exitCode = await replayAdapters(cli, session, options.adapters, { ignore, showValues: options.showValues });
    return;
  }
  if (options.showValues) throw new RewindError("BAD_INPUT", "--show-values needs --adapters MODULE.");
  const choice = agentChoiceOf(cli, session, options);
  if (options.drift === "live") {
    const { replayOrGoLive } = await import("../agent-run/drift-live.js");
    process.exitCode = await replayOrGoLive(cli, selector, session, choice, options);
    return;
  }
  if ([options.toolMiss, options.baseUrl, options.dryRun, options.id].some((value) => value !== undefined)) {
    throw new RewindError("BAD_INPUT", "--tool-miss, --base-url, --dry-run and --id need --drift live.");
  }
  if (!choice) {
    const { playBack } = await import("../agent-run/play-back.js");
    process.exitCode = await playBack(cli, selector, session);
    return;
  }
  const replay = await replayAgent(session, choice, (notice) => cli.err.print(notice));
  process.exitCode = reportReplay(cli, selector, session, replay, choice.words);
}
