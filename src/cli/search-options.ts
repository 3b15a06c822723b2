import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_ROLLOUTS, type SearchTuning } from "../explore/search/search-settings.js";
import { DEFAULT_STRATEGY, STRATEGIES } from "../explore/search/strategies.js";
import { type AgentOptions, addAgentOptions } from "./agent-run/agent-options.js";
import { addBudgetOptions, type BudgetOptions, budgetOf, countFromOne } from "./budget-options.js";
import { addGoalOptions, addLiveOptions, type GoalOptions, type LiveFlags } from "./fork-options.js";
import { repeatable, wholeNumber } from "./options.js";
import type { ActionOptions } from "./search-actions.js";

export interface SearchFlags
  extends ActionOptions,
    GoalOptions,
    BudgetOptions,
    LiveFlags,
    AgentOptions,
    Omit<SearchTuning, "budget"> {
  step?: number;
  site?: string;
  depth?: number;
  stopScore?: number;
  resume?: string;
}

export function addSearchOptions(command: Command): Command {
  const strategy = new Option("--strategy <name>", `how to spend the rollouts (default: ${DEFAULT_STRATEGY})`);
  command
    .option("--step <n>", "the step to search from", wholeNumber)
    .option("--site <name>", "the step at this site")
    .option(
      "--candidate <label::prompt>",
      "a system prompt to try; with none, the recorded one (repeatable)",
      repeatable,
    )
    .option("--actions <file>", "a JSON list of actions: { id, overrides, prior, atStep, site }")
    .addOption(strategy.choices(Object.keys(STRATEGIES)))
    .option("--depth <n>", "how many actions may be stacked (default: 1)", countFromOne)
    .option("--stop-score <x>", "stop as soon as one rollout scores this much", anyNumber)
    .option("--beam-width <n>", "how many candidates beam builds on (default: 3)", countFromOne)
    .option("--exploration <x>", "how much ucb, mcts and puct favour the untried (default: 1)", anyNumber)
    .option("--seed <n>", "fixes the strategy's random choices (default: 0)", wholeNumber)
    .option("--resume <id>", 'go on with a saved search, or with "latest"');
  return addAgentOptions(addLiveOptions(addBudgetOptions(addGoalOptions(command), DEFAULT_ROLLOUTS)));
}

export function tuningOf(flags: SearchFlags): SearchTuning {
  const { strategy, seed, beamWidth, exploration, depth: maxDepth, stopScore } = flags;
  return { strategy, seed, beamWidth, exploration, budget: { ...budgetOf(flags), maxDepth, stopScore } };
}

/** What a resumed search must be given again, since a saved file never chooses code to run or where calls go. */
export function repeatedFlags({ scorer, toolMiss, baseUrl }: SearchFlags): string[] {
  const flags = Object.entries({ "--scorer": scorer, "--tool-miss": toolMiss, "--base-url": baseUrl });
  return flags.flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
}

function anyNumber(value: string): number {
  if (!/^-?\d*\.?\d+$/.test(value)) throw new InvalidArgumentError("It must be a number.");
  return Number(value);
}
