import type { Command } from "commander";
import { RewindError } from "../../../exporters/errors.js";
import type { ReplaySettings } from "../../capture/channel.js";
import { type Replay, replayCommand } from "../../capture/launch/replay-command.js";
import { commandLine } from "../../session/command-line.js";
import { openSession } from "../../session/locate.js";
import { refuseAltered, type Session } from "../../session/session.js";
import { launchOf } from "../agent-run/launch.js";
import { proxyNotice } from "../agent-run/proxy-notice.js";
import { reportReplay } from "../agent-run/replay-verdict.js";
import type { Cli } from "../cli.js";
import { repeatable } from "../options.js";

interface Options {
  ignore?: string[];
  ignorePattern?: string[];
  allowHost?: string[];
  realtime?: boolean;
  proxy?: boolean;
  adapters?: string;
  showValues?: boolean;
}

export function declare(command: Command, cli: Cli): void {
  command
    .usage("[options] <session> [-- <command...>]")
    .argument("<session>")
    .option("--proxy", "answer through OPENAI_BASE_URL and ANTHROPIC_BASE_URL, for any language (default: as recorded)")
    .option("--no-proxy", "replay in process, although the session was recorded with --proxy")
    .option("--ignore <path>", "leave this JSON path out of matching (repeatable)", repeatable)
    .option("--ignore-pattern <re>", "leave text that matches out of matching (repeatable)", repeatable)
    .option("--allow-host <host>", "let the agent connect to this host or host:port (repeatable)", repeatable)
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
  if (cli.agentCommand.length === 0) {
    const { playBack } = await import("../agent-run/play-back.js");
    process.exitCode = await playBack(cli, selector, session);
    return;
  }
  const { ignore = [], ignorePattern = [], allowHost = [], realtime } = options;
  const settings = { ignore: { paths: ignore, patterns: ignorePattern }, allowHosts: allowHost, realtime };
  const flags = Object.entries({ "--ignore": ignore, "--ignore-pattern": ignorePattern, "--allow-host": allowHost });
  const words = flags.flatMap(([flag, values]) => values.flatMap((value) => [flag, value]));
  const proxy = options.proxy ?? session.facts.proxy !== undefined;
  if (proxy || options.proxy === false) words.unshift(proxy ? "--proxy" : "--no-proxy");
  const result = proxy ? await viaProxy(cli, session, settings) : await replayCommand(session, launchOf(cli), settings);
  process.exitCode = reportReplay(cli, selector, session, result, words);
}

async function viaProxy(cli: Cli, session: Session, { ignore, realtime }: ReplaySettings): Promise<Replay> {
  if (realtime) {
    throw new RewindError("BAD_INPUT", "The proxy keeps neither the recorded order nor its pace.", {
      next: "Leave out --realtime or, for a Node agent, replay with --no-proxy.",
    });
  }
  const { replayThroughProxy } = await import("../../capture/proxy/replay-proxy.js");
  const onStart = (visible: Set<number>) => cli.err.print(proxyNotice(session, visible));
  return replayThroughProxy(session, launchOf(cli), { ignore, onStart });
}
