import * as z from "zod";
import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";
import {
  type BlameRequest,
  blamableSteps,
  budgetFor,
  DEFAULT_BLAME_ROLLOUTS,
  blame as runBlame,
} from "../explore/blame/blame.js";
import { BLAMES } from "../explore/blame/blame-file.js";
import { Evidence } from "../explore/blame/evidence.js";
import type { BudgetLimits } from "../explore/budget.js";
import { forkSettings } from "../explore/edits.js";
import { assertCanRunGoal, assertToolMissChosen } from "../explore/goal-fork.js";
import { savedGoals } from "../explore/resuming.js";
import { previewMessage } from "../inspect/preview.js";
import { dryRun } from "../runners/resend/one-call.js";
import type { Step } from "../session/step.js";
import { readResponse } from "../session/step-content.js";
import { warnOfRepeats } from "./agent.js";
import { defineOperation } from "./operation.js";
import { liveInput, openRerun, type RerunContext, withDetails } from "./rerun.js";

export { notesOf, verdictOf } from "../explore/blame/describe.js";
export { DEFAULT_BLAME_ROLLOUTS };

export const blame = defineOperation({
  name: "blame",
  summary: "Find the step at which a run went wrong",
  effects: "runs-agent",
  input: liveInput.extend({
    budget: z.custom<BudgetLimits>().optional(),
    resume: z.string().optional(),
    /** With none, that of the blame which is resumed. Null means no goal. */
    goal: liveInput.shape.goal.nullable(),
  }),
  async run(input, context: RerunContext & Pick<BlameRequest, "onProgress">) {
    const { resume, budget, toolMiss, baseUrl, callTimeout } = input;
    const { store, runner, scorer, signal, onProgress } = context;
    const rerun = await openRerun(input, context);
    const { session: parent } = rerun;
    const steps = blamableSteps(parent);
    const saved = resume === undefined ? undefined : await BLAMES.open(store, resume);

    if (input.dryRun) {
      const candidates = steps.map(({ step }) => step);
      const step = parent.steps[new Evidence(candidates, saved?.rollouts).nextStep()] as Step;
      const { provider, request, adjustments } = dryRun(parent, step, forkSettings(step, {}, input), context);
      const first = { step: step.step, provider, request, adjustments };
      const { limits } = budgetFor(budget, saved);
      return { dryRun: true as const, session: parent.id, candidates, budget: limits, first };
    }
    const noAgent = "A blame needs the harness or the agent's command, to run on from each step that it tries.";
    assertInput(runner && !runner.withoutAgent, noAgent, `Give one of those, or ${option("handler")}.`);

    const goal = (input.goal === undefined ? savedGoals("blame", saved?.setup) : input.goal) ?? undefined;
    const forks = { ...rerun.request, goal, env: context.env };
    assertCanRunGoal(parent, steps[0] as Step, forks, runner);
    assertToolMissChosen(parent, steps[0] as Step, goal, toolMiss);
    warnOfRepeats(context, parent, steps.at(-1));
    const judging = { goal, score: scorer?.score, scorerName: scorer?.name };
    const request = { ...judging, saved, budget, toolMiss, baseUrl, callTimeout, signal, onProgress };
    const result = await runBlame(parent, request, { request: forks, runner });
    const answerAt = (number: number) => {
      const step = parent.steps[number];
      const answer = step && readResponse(step)?.messages[0];
      return answer ? previewMessage(answer) : (step?.failure ?? "");
    };
    return withDetails({ ...result }, { ...rerun, answerAt });
  },
});
