import * as z from "zod";
import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";
import { forkSettings } from "../explore/edits.js";
import { assertCanRunGoal, assertToolMissChosen } from "../explore/goal-fork.js";
import { judgingSetup, savedGoals, unredacted } from "../explore/resuming.js";
import { scorerFor } from "../explore/scorers/scorer.js";
import { checkActions } from "../explore/search/actions.js";
import { type Actions, search as runSearch, type SearchRequest } from "../explore/search/search.js";
import { type Action, SEARCHES, type SearchFile } from "../explore/search/search-file.js";
import { firstForks, type SearchTuning, searchStepOf, settingsOf } from "../explore/search/search-settings.js";
import { dryRun } from "../runners/resend/one-call.js";
import { warnOfRepeats } from "./agent.js";
import { stepInput } from "./inputs.js";
import { defineOperation } from "./operation.js";
import { forkRunner, liveInput, openRerun, type RerunContext, withDetails } from "./rerun.js";

export { checkActions } from "../explore/search/actions.js";
export { DEFAULT_ROLLOUTS } from "../explore/search/search-settings.js";
export { DEFAULT_STRATEGY, STRATEGIES } from "../explore/search/strategies.js";

export const search = defineOperation({
  name: "search",
  summary: "Fork one step many times, and rank the edits that were tried",
  effects: "runs-agent",
  input: liveInput.extend(stepInput.shape).extend({
    /** The search itself checks these two. With no actions, those of the search that is resumed. */
    actions: z.custom<Actions>().optional(),
    tuning: z.custom<SearchTuning>().optional(),
    resume: z.string().optional(),
    /** With none, that of the search which is resumed. Null means no goal. */
    goal: liveInput.shape.goal.nullable(),
  }),
  async run(input, context: RerunContext & Pick<SearchRequest, "onProgress">) {
    const { site, resume, toolMiss, baseUrl, callTimeout, tuning = {} } = input;
    const { store, scorer, signal, onProgress } = context;
    const rerun = await openRerun(input, context);
    const { session: parent } = rerun;
    const saved = resume === undefined ? undefined : await SEARCHES.open(store, resume);
    const actions = input.actions ?? savedActions(saved);
    const listed = typeof actions === "function" ? [] : checkActions(actions);
    const choice = { step: input.step ?? (site === undefined ? saved?.parent.step : undefined), site };
    const from = searchStepOf(parent, choice, listed, rerun.selector);
    const goal = input.goal === undefined ? savedGoals("search", saved?.setup) : input.goal;
    const score = scorerFor(goal, scorer?.score);

    if (input.dryRun) {
      const settings = settingsOf(tuning, saved);
      const planned = firstForks(parent, from, listed, input, settings.budget.maxDepth).map(({ action, step }) => {
        const { id, label = id, overrides = {} } = action;
        const { provider, request, adjustments, answer } = dryRun(
          parent,
          step,
          forkSettings(step, overrides, input),
          context,
        );
        return { id, label, step: step.step, provider, request, adjustments, answer };
      });
      return { dryRun: true as const, parent: { id: parent.id, step: from.step }, ...settings, actions: planned };
    }
    assertInput(score, "A search needs a score function, or a goal.");

    const forks = { ...rerun.request, goal, env: context.env };
    assertCanRunGoal(parent, from, forks, context.runner);
    assertToolMissChosen(parent, from, goal, toolMiss);
    warnOfRepeats(context, parent, from);
    const runner = await forkRunner(context);
    const setup = { ...judgingSetup(goal, scorer?.name), runsAgent: !runner.withoutAgent };
    const request = { ...tuning, actions, score, saved, toolMiss, baseUrl, callTimeout, setup, signal, onProgress };
    const result = await runSearch(parent, from, request, { request: forks, runner });
    return withDetails({ ...result }, { ...rerun, hasGoal: Boolean(goal) });
  },
});

function savedActions(saved: SearchFile | undefined): Action[] {
  assertInput(saved, "A search needs something to try.", `Give it ${option("actions")}.`);
  // The last version of each is the one that was in use.
  return [...new Map(unredacted(saved.actions, "actions").map((one) => [one.id, one])).values()];
}
