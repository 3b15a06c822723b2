import type { Command } from "commander";
import { RewindError } from "../../base/errors.js";
import { openSession, selectorOf } from "../../catalog/locate.js";
import { forkSettings } from "../../explore/edits.js";
import type { Goals } from "../../explore/goals.js";
import { goalScorer, type Scorer } from "../../explore/scorers/scorer.js";
import { openSearch } from "../../explore/search/resume.js";
import { type SearchRequest, search } from "../../explore/search/search.js";
import type { Action, SearchFile } from "../../explore/search/search-file.js";
import { firstForks, searchStepOf, settingsOf } from "../../explore/search/search-settings.js";
import { loadScorer } from "../../operations/load-scorer.js";
import { dryRun } from "../../runners/resend/one-call.js";
import { refuseAltered, type Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { agentChoiceOf } from "../agent-run/agent-options.js";
import { warnOfRepeats } from "../agent-run/fork-agent.js";
import { rolloutHost } from "../agent-run/rollout-host.js";
import { exitCodeAfter } from "../budget-options.js";
import type { Cli } from "../cli.js";
import { goalsOf } from "../fork-options.js";
import { untilInterrupted } from "../interruption.js";
import { actionsOf, unredacted } from "../search-actions.js";
import { addSearchOptions, repeatedFlags, type SearchFlags, tuningOf } from "../search-options.js";
import { safeJson, safeLine } from "../terminal.js";
import { renderProgress, renderSearch } from "../views/search.js";

export function declare(command: Command, cli: Cli): void {
  command.usage("[options] <session> [-- <command...>]").argument("<session>");
  addSearchOptions(command).action((selector: string, flags: SearchFlags) => searchCommand(cli, selector, flags));
}

async function searchCommand(cli: Cli, selector: string, flags: SearchFlags): Promise<void> {
  const parent = await openSession(selector, cli.store);
  refuseAltered(parent);
  const saved = flags.resume === undefined ? undefined : await openSearch(cli.store, flags.resume);
  const actions = actionsOf(flags, saved);
  const at = { step: flags.step ?? (flags.site === undefined ? saved?.parent.step : undefined), site: flags.site };
  const step = searchStepOf(parent, at, actions, selector);
  const choice = agentChoiceOf(cli, parent, flags);
  const goals = goalsOf(flags) ?? (unredacted(saved?.setup.goals, "goals") as Goals | null | undefined) ?? null;
  const scorer = flags.scorer === undefined ? undefined : await loadScorer(flags.scorer);
  const score: Scorer | undefined = goals ? goalScorer(goals, scorer) : scorer;
  if (flags.dryRun) return printPlan(cli, parent, step, actions, flags, saved);
  if (!score) {
    throw new RewindError("BAD_INPUT", "A search needs a way to score its rollouts.", {
      next: "Add --goal-contains, --goal-regex, --goal-json, --goal-tool or --scorer.",
    });
  }

  if (choice) warnOfRepeats(cli, parent, step, choice);
  const request: SearchRequest = {
    ...tuningOf(flags),
    actions,
    score,
    saved,
    toolMiss: flags.toolMiss,
    baseUrl: flags.baseUrl,
    setup: { goals, scorer: flags.scorer ?? null, runsAgent: choice !== undefined },
    onProgress: (state, node) => node.status !== "running" && cli.err.print(renderProgress(state, node, cli.err)),
  };
  const host = rolloutHost(cli, parent, choice);
  const result = await untilInterrupted(cli, (signal) => search(parent, step, { ...request, signal }, host));

  const screen = choice ? cli.err : cli.out;
  if (cli.json) cli.printJson(result);
  else screen.print(`\n${renderSearch(result, screen)}`);
  const again = [...repeatedFlags(flags), ...(choice?.words ?? [])];
  if (!cli.json) printNext(cli, result, selectorOf(parent, cli.store), again);
  const missedGoals = goals !== null && result.diagnostics.some(({ code }) => code === "no-success");
  process.exitCode = exitCodeAfter(result.stoppedReason, result.best !== null && !missedGoals);
}

function printNext(
  cli: Cli,
  { id, best, budget, stoppedReason, diagnostics }: SearchFile,
  parent: string,
  again: string[],
) {
  const has = (wanted: string) => diagnostics.some(({ code }) => code === wanted);
  const resume = (...flags: (string | number)[]) => cli.suggest("search", parent, "--resume", id, ...flags, ...again);
  const commands = [
    stoppedReason === "interrupted" && resume(),
    best && !has("no-success") && cli.suggest("diff", parent, best.sessionId),
    stoppedReason === "max-rollouts" &&
      (has("weak-evidence") || has("untried")) &&
      resume("--max-rollouts", 2 * (budget.maxRollouts ?? 0)),
  ];
  cli.printNext(...commands);
}

function printPlan(cli: Cli, parent: Session, from: Step, actions: Action[], flags: SearchFlags, saved?: SearchFile) {
  const { strategy, seed, budget } = settingsOf(tuningOf(flags), saved);
  const planned = firstForks(parent, from, actions, flags, budget.maxDepth).map(({ action, step }) => {
    const { id, label = id, overrides = {} } = action;
    const { provider, request, answer } = dryRun(parent, step, forkSettings(step, overrides, flags));
    return { id, label, step: step.step, provider, request, answer };
  });
  const plan = { dryRun: true, parent: { id: parent.id, step: from.step }, strategy, seed, budget, actions: planned };
  cli.printResult(plan, () =>
    [
      ...planned.map(({ label, step, provider, request, answer }) => {
        const what = answer === null ? (provider ? `sends to ${provider}` : "has the request") : "gives the answer";
        return `"${safeLine(label)}" at step ${step} ${what}:\n${safeJson(answer ?? request)}\n`;
      }),
      `Up to ${budget.maxRollouts} rollouts, by ${strategy}, to depth ${budget.maxDepth}.`,
      "This was a dry run: nothing was sent or saved.",
    ].join("\n"),
  );
}
