import * as z from "zod";
import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";
import { definedFields } from "../base/json.js";
import type { BudgetLimits } from "../explore/budget.js";
import { ANSWER_EDITS, type Edits, forkSettings } from "../explore/edits.js";
import { estimateExperiment } from "../explore/experiment/estimate.js";
import { experiment as run } from "../explore/experiment/experiment.js";
import { EXPERIMENTS, type ExperimentFile, type ExperimentProgress } from "../explore/experiment/experiment-file.js";
import { withDefaultScope } from "../explore/experiment/first-change.js";
import type { Subject } from "../explore/experiment/request.js";
import { assertCanRunGoal, assertToolMissChosen } from "../explore/goal-fork.js";
import { judgingSetup, savedGoals, unredacted } from "../explore/resuming.js";
import { scorerFor } from "../explore/scorers/scorer.js";
import { APIS } from "../providers/registry.js";
import type { Step } from "../session/step.js";
import { chooseSessions } from "./choose-sessions.js";
import { stepInput } from "./inputs.js";
import { listInput } from "./list.js";
import { defineOperation } from "./operation.js";
import { forkRunner, liveInput, openRerun, type RerunContext } from "./rerun.js";

export * from "../explore/experiment/describe.js";
export { UNLIMITED_ROLLOUTS } from "../explore/experiment/estimate.js";

const MAX_REPEATS = 100;

const experimentInput = listInput.extend(liveInput.extend(stepInput.shape).omit({ session: true }).shape).extend({
  /** Selectors. Default: all that pass the filter and are no forks. A list that came out empty must not mean that. */
  sessions: z.array(z.string()).min(1, "it is empty. Leave it out to choose by the filters").readonly().optional(),
  /** With none, the change is the code, or that of the experiment which is resumed. `forkSettings` checks them. */
  edits: z.custom<Edits>().optional(),
  budget: z.custom<BudgetLimits>().optional(),
  repeat: z.int().min(1).max(MAX_REPEATS).optional(),
  resume: z.string().optional(),
  /** With none, that of the experiment which is resumed. Null means no goal. */
  goal: liveInput.shape.goal.nullable(),
});

export const EXPERIMENT_FIELDS = Object.keys(experimentInput.shape);

export interface ExperimentContext extends RerunContext {
  onProgress?(progress: ExperimentProgress): void;
}

export const experiment = defineOperation({
  name: "experiment",
  summary: "Try one change on many sessions, and count what got better and worse",
  effects: "runs-agent",
  input: experimentInput,
  async run(input, context: ExperimentContext) {
    const { store, env, scorer, signal, apis = APIS } = context;
    const { toolMiss, baseUrl, callTimeout, runEffects, budget } = input;
    const saved = input.resume === undefined ? undefined : await EXPERIMENTS.open(store, input.resume);
    const runner = await forkRunner(context);
    const change = changeOf(input, saved);
    const live = { toolMiss, baseUrl, callTimeout, runEffects };
    forkSettings(undefined, change.edits ?? {}, live, context.serializers);
    const canSend = change.edits && ANSWER_EDITS.every((name) => change.edits?.[name] === undefined);
    const noAgent = "An experiment needs the agent, or an edit of the request to send with none.";
    assertInput(canSend || !runner.withoutAgent, noAgent, `Give its command, or ${option("handler")}.`);
    const goal = input.goal === undefined ? savedGoals("experiment", saved?.setup) : input.goal;
    const score = scorerFor(goal, scorer?.score);

    const { chosen, chosenBy } = await chooseSessions(input.sessions ?? [], listInput.parse(input), context, saved);
    const subjects = chosen.map(
      ({ open, ...names }): Subject => ({
        ...names,
        async open() {
          const { session, request } = await openRerun({ ...input, session: "" }, { ...context, opened: await open() });
          // The run gets the recorded arguments that the command leaves out.
          const { command: recorded = [] } = session.facts;
          const command = request.command?.every((word, at) => word === recorded[at]) ? recorded : request.command;
          return { session, request: { ...request, command, goal, env } };
        },
      }),
    );
    const repeat = input.repeat ?? saved?.repeat ?? 1;
    const request = { ...change, subjects, chosenBy, runner, store, apis, live, budget, repeat, saved, signal };
    if (input.dryRun) return estimateExperiment(request);
    assertInput(score, "An experiment needs a goal or a scorer, to judge each run.");

    const first = await subjects[0]?.open().catch(() => undefined);
    if (first?.session.steps.length) {
      const from = first.session.steps[0] as Step;
      assertCanRunGoal(first.session, from, first.request, runner);
      assertToolMissChosen(first.session, from, goal, toolMiss);
    }
    const judging = { score, onlyGoal: scorer ? undefined : goal, setup: judgingSetup(goal, scorer?.name) };
    return run(request, judging, context.onProgress);
  },
});

function changeOf({ edits = {}, step, site }: z.infer<typeof experimentInput>, saved: ExperimentFile | undefined) {
  const { scope, ...changes } = definedFields({ ...edits });
  if (Object.keys(changes).length > 0) return { edits: withDefaultScope(edits, { site }), step, site };
  const placed = `${option("step")}, ${option("site")} and ${option("scope")} say where edits apply, and there are none.`;
  assertInput(
    (step ?? site ?? scope) === undefined,
    placed,
    "A change of code begins wherever the agent first differs.",
  );
  const before = definedFields({ ...saved?.setup }) as { edits?: Edits; step?: number; site?: string };
  assertInput(!before.edits?.transformRequest, "A function is never taken from a saved experiment.", "Give it again.");
  return {
    edits: unredacted(before.edits ?? undefined, "edits"),
    step: before.step ?? undefined,
    site: before.site ?? undefined,
  };
}
