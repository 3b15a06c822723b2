import { agentOf } from "../../base/advice.js";
import { commandLine } from "../../base/command-line.js";
import { RewindError } from "../../base/errors.js";
import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import { playBack, replay } from "../../operations/replay.js";
import { type AgentFlags, addAgentOptions, DRIFT, LIVE, runnerOf } from "../agent-options.js";
import { type Cli, type Declare, ExitCode } from "../cli.js";
import { addFlags } from "../flags.js";
import { ADAPTERS, DRY_RUN, STEP } from "../options.js";
import { driftJson, printDrift } from "../views/drift.js";
import { reportFork, reportReplay } from "../views/verdict.js";

interface Flags extends AgentFlags {
  drift?: "strict" | "live";
  id?: string;
  adapters?: string;
  showValues?: boolean;
}

export const declare: Declare = (command, cli) => {
  command
    .usage("[options] <session> [-- <command...>]")
    .description(
      "Run an agent offline, answered from a session. With no agent, check the session and print its timeline",
    )
    .argument("<session>")
    .option("--id <id>", "with --drift live, the fork's name (default: the date and time)")
    .option("--realtime", "keep the recorded pace");
  addFlags(addAgentOptions(command), DRIFT, DRY_RUN, STEP.turn, LIVE, ADAPTERS)
    .allowExcessArguments()
    .action((session: string, flags: Flags) => run(cli, session, flags, command.args.slice(1)));
};

async function run(cli: Cli, session: string, flags: Flags, strayWords: string[]): Promise<void> {
  if (strayWords.length > 0) {
    throw new RewindError("BAD_INPUT", 'replay takes one session, and the agent\'s command after "--".', {
      next: commandLine("replay", session, "--", ...(cli.agentCommand.length > 0 ? cli.agentCommand : strayWords)),
    });
  }
  if (flags.adapters !== undefined)
    return (await import("../adapters.js")).replayWithModule(cli, session, flags.adapters, flags);
  if (flags.showValues) throw new RewindError("BAD_INPUT", "--show-values needs --adapters MODULE.");
  const goesLive = flags.drift === "live";
  if (!goesLive && [flags.toolMiss, flags.baseUrl, flags.dryRun, flags.id].some((value) => value !== undefined))
    throw new RewindError("BAD_INPUT", "--tool-miss, --base-url, --dry-run and --id need --drift live.");

  const runner = runnerOf(cli, flags);
  const input = { ...flags, session };
  if (!runner) {
    if (goesLive) throw new RewindError("BAD_INPUT", "--drift live needs the agent's command after --, or --handler.");
    if (flags.turn !== undefined) throw new RewindError("BAD_INPUT", "--turn needs --handler.");
    return printPlayBack(cli, session);
  }
  if (goesLive && !flags.dryRun) {
    const result = await cli.run((await import("../../operations/fork.js")).replayLive, input, { runner });
    if ("parent" in result) return reportFork(cli, result);
    return reportReplay(cli, result, "nothing went live, and no fork was saved; ");
  }

  const result = await cli.run(replay, input, { runner });
  const { id, drift, details } = result;
  if (!flags.dryRun || details.verdict.kind !== "drifted" || !drift) return reportReplay(cli, result);
  printDrift(cli, drift, details);
  cli.err.print(`This was a dry run: it would go live at step ${drift.step}. Nothing was sent or saved.`);
  cli.printJson({ dryRun: true, parent: { id, step: drift.step }, drift: driftJson(drift) });
}

/** With no agent, it rebuilds each response and prints the run. */
async function printPlayBack(cli: Cli, selector: string): Promise<void> {
  const { renderTimeline } = await import("../views/timeline.js");
  const result = await cli.run(playBack, { session: selector });
  const { rebuilt, problems } = result;
  const { integrity, steps, fidelity, facts } = result.details.session;
  const lines = [
    ...problems.map(({ step, problem }) =>
      cli.out.paint("red", `Step ${step} cannot be served: ${safeLine(problem)}.`),
    ),
    `The session is ${integrity.state}; rebuilt ${rebuilt} of ${counted(steps.length, "response")}. No agent ran.`,
    `${cli.out.paint("dim", "next:")} ${cli.advise({ operation: "replay", input: { session: selector, ...agentOf(facts) } })}`,
  ];
  cli.printResult(result, () => `${renderTimeline(result, cli.out)}\n\n${lines.join("\n")}`);
  if (problems.length > 0 || fidelity === "incomplete") cli.exitCode = ExitCode.drift;
}
