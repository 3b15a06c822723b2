import { RewindError } from "../../base/errors.js";
import { selectorOf } from "../../catalog/locate.js";
import { forkSettings } from "../../explore/edits.js";
import { forkIfItDiffers } from "../../explore/fork.js";
import { replayAgent } from "../../runners/command/replay-agent.js";
import type { Session } from "../../session/session.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import type { LiveFlags } from "../fork-options.js";
import { safeLine } from "../terminal.js";
import { printDrift } from "../views/drift.js";
import type { AgentChoice } from "./agent-options.js";
import { runAgentOf, shownCommand, warnOfRepeats } from "./fork-agent.js";
import { forkJson, reportFork } from "./fork-verdict.js";
import { exitCodeOf } from "./launch.js";
import { reportReplay } from "./replay-verdict.js";

/** `replay --drift live`: a fork whose step is wherever the agent first differs. Returns the exit code. */
export async function replayOrGoLive(
  cli: Cli,
  selector: string,
  parent: Session,
  choice: AgentChoice | undefined,
  options: LiveFlags & { id?: string },
): Promise<number> {
  if (!choice) throw new RewindError("BAD_INPUT", "--drift live needs the agent's command after --, or --handler.");
  const settings = forkSettings(undefined, {}, options);
  if (options.dryRun) return showFirstDifference(cli, selector, parent, choice);

  warnOfRepeats(cli, parent, undefined, choice);
  const request = { store: cli.store, id: options.id, settings, command: shownCommand(cli, parent) };
  const { forked, run } = await forkIfItDiffers(parent, request, runAgentOf(choice));
  if (forked) {
    const names = { parent: selectorOf(parent, cli.store), child: selectorOf(forked.child, cli.store) };
    const verdict = { parent, forked, names, agentWords: choice.words, reachedGoal: null };
    if (cli.json) cli.printJson({ ...forkJson(verdict), agentRan: true, matched: false });
    return reportFork(cli, verdict);
  }
  const exitCode = exitCodeOf(run.exit);
  const verdict = run.interrupted ? "was interrupted" : "matched";
  cli.err.print(
    `Replay of "${safeLine(parent.id)}" ${verdict}: nothing went live, and no fork was saved; exit code ${exitCode}.`,
  );
  if (cli.json) cli.printJson({ id: parent.id, agentRan: true, matched: !run.interrupted, exitCode });
  return exitCode;
}

async function showFirstDifference(cli: Cli, selector: string, parent: Session, choice: AgentChoice): Promise<number> {
  const replay = await replayAgent(parent, choice, (notice) => cli.err.print(notice));
  const { drift } = replay;
  if (!drift) return reportReplay(cli, selector, parent, replay, choice.words);
  printDrift(cli, drift, { selector, agentWords: choice.words });
  cli.err.print(`This was a dry run: it would go live at step ${drift.step}. Nothing was sent or saved.`);
  if (cli.json) cli.printJson({ dryRun: true, parent: { id: parent.id, step: drift.step }, drift });
  return ExitCode.fine;
}
