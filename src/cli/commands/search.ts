import { Option } from "commander";
import { messageOf, RewindError } from "../../base/errors.js";
import { isObject } from "../../base/json.js";
import { safeJson, safeLine } from "../../base/safe-text.js";
import type { Action, SearchFile, SearchNode } from "../../explore/search/search-file.js";
import type { SearchTuning } from "../../explore/search/search-settings.js";
import { checkActions, DEFAULT_ROLLOUTS, DEFAULT_STRATEGY, STRATEGIES, search } from "../../operations/search.js";
import { goalsOf } from "../agent-options.js";
import type { Cli, Declare } from "../cli.js";
import { readText } from "../edit-options.js";
import { addFlags } from "../flags.js";
import { anyNumber, countFromOne, repeatable, STEP, wholeNumber } from "../options.js";
import {
  addRolloutOptions,
  budgetOf,
  exitCodeAfter,
  flagsToResume,
  type RolloutFlags,
  runRollouts,
} from "../rollouts.js";
import { renderAdjustments } from "../views/adjustments.js";
import { renderProgress, renderSearch } from "../views/search.js";

interface Flags extends RolloutFlags, Omit<SearchTuning, "budget"> {
  candidate?: string[];
  actions?: string;
  depth?: number;
  stopScore?: number;
}

export const declare: Declare = (command, cli) => {
  const candidate = "a system prompt to try; with none, the recorded one (repeatable)";
  const strategy = new Option("--strategy <name>", `how to spend the rollouts (default: ${DEFAULT_STRATEGY})`);
  command
    .usage("[options] <session> [-- <command...>]")
    .argument("<session>")
    .option("--candidate <label::prompt>", candidate, repeatable)
    .option("--actions <file>", "a JSON list of actions: { id, overrides, prior, atStep, site }")
    .addOption(strategy.choices(Object.keys(STRATEGIES)))
    .option("--depth <n>", "how many actions may be stacked (default: 1)", countFromOne)
    .option("--stop-score <x>", "stop as soon as one rollout scores this much", anyNumber)
    .option("--beam-width <n>", "how many candidates beam builds on (default: 3)", countFromOne)
    .option("--exploration <x>", "how much ucb, mcts and puct favour the untried (default: 1)", anyNumber)
    .option("--seed <n>", "fixes the strategy's random choices (default: 0)", wholeNumber);
  addFlags(command, STEP.step, STEP.site);
  addRolloutOptions(command, DEFAULT_ROLLOUTS).action((session: string, flags: Flags) => run(cli, session, flags));
};

async function run(cli: Cli, session: string, flags: Flags): Promise<void> {
  const { strategy, seed, beamWidth, exploration, depth: maxDepth, stopScore } = flags;
  const tuning = { strategy, seed, beamWidth, exploration, budget: { ...budgetOf(flags), maxDepth, stopScore } };
  const input = { ...flags, session, tuning, actions: actionsOf(flags), goal: goalsOf(flags) };
  const onProgress = (state: SearchFile, node: SearchNode) =>
    node.status !== "running" && cli.err.print(renderProgress(state, node, cli.err));
  const result = await runRollouts(cli, flags, (context) => cli.run(search, input, { ...context, onProgress }));

  if ("dryRun" in result) {
    const planned = result.actions.map(({ label, step, provider, request, adjustments, answer }) => {
      const what = answer === null ? (provider ? `sends to ${provider}` : "has the request") : "gives the answer";
      const heading = `"${safeLine(label)}" at step ${step} ${what}:`;
      return [heading, safeJson(answer ?? request), ...renderAdjustments(adjustments), ""].join("\n");
    });
    const limits = `Up to ${result.budget.maxRollouts} rollouts, by ${result.strategy}, to depth ${result.budget.maxDepth}.`;
    return cli.printResult(
      result,
      () => `${planned.join("\n")}\n${limits}\nThis was a dry run: nothing was sent or saved.`,
    );
  }

  const { best, stoppedReason, diagnostics } = result;
  const { selector, agent, hasGoal } = result.details;
  const has = (wanted: string) => diagnostics.some(({ code }) => code === wanted);
  cli.exitCode = exitCodeAfter(stoppedReason, best !== null && !(hasGoal && has("no-success")));
  if (cli.json) return cli.printJson(result);
  const screen = agent ? cli.err : cli.out;
  screen.print(`\n${renderSearch(result, screen)}`);

  const resume = cli.advise({
    operation: "search",
    input: { session: selector, ...flagsToResume(cli, flags, result) },
  });
  const needsMore = stoppedReason === "max-rollouts" && (has("weak-evidence") || has("untried"));
  cli.printNext(
    stoppedReason === "interrupted" && resume,
    best && !has("no-success") && cli.suggest("diff", selector, best.sessionId),
    needsMore && resume,
  );
}

function actionsOf({ candidate = [], actions: file, resume }: Flags): Action[] | undefined {
  const given = [...candidate.map(candidateAction), ...(file === undefined ? [] : readActions(file))];
  if (given.length > 0) return given;
  if (resume !== undefined) return undefined;
  throw new RewindError("BAD_INPUT", "A search needs something to try.", {
    next: 'Add --candidate "Label::system prompt" for each prompt, or --actions FILE.',
  });
}

/** `Label::` alone leaves the prompt as it is, which gives the others something to beat. */
function candidateAction(text: string): Action {
  const [, label = "", system] = /^(.*?)::(.*)$/s.exec(text) ?? [];
  if (label.trim() !== "") return { id: label.trim(), overrides: system ? { system } : {} };
  throw new RewindError("BAD_INPUT", "--candidate takes a label, two colons and a system prompt.", {
    next: 'As in: --candidate "Brief::Answer in one sentence."',
  });
}

function readActions(file: string): Action[] {
  const text = readText(file);
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch (cause) {
    throw new RewindError("BAD_INPUT", `Cannot read ${file} as JSON: ${messageOf(cause)}`, { cause });
  }
  return checkActions(isObject(parsed) ? parsed.actions : parsed);
}
