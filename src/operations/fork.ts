import * as z from "zod";
import { openStore } from "../../exporters/stores/open-store.js";
import { assertInput } from "../base/assertions.js";
import { selectorOf } from "../catalog/locate.js";
import { ownHosts } from "../engine/fork/live-address.js";
import { allowanceWithin } from "../explore/allowance.js";
import { type Edits, forkSettings, forkStepOf } from "../explore/edits.js";
import { type Forked, forkIfItDiffers } from "../explore/fork/fork.js";
import { assertCanRunGoal, forkForGoal } from "../explore/goal-fork.js";
import { commandsOf, UnknownGoalError } from "../explore/goals.js";
import { rolloutOf, scorerFor, scoreWith } from "../explore/scorers/scorer.js";
import type { CommandResult } from "../explore/trace.js";
import { diffSteps } from "../inspect/diff/diff-steps.js";
import { dryRun } from "../runners/resend/one-call.js";
import { exitCodeOf } from "../runners/runner.js";
import { warnOfRepeats } from "./agent.js";
import { spendingInput, stepInput, turnInput } from "./inputs.js";
import { defineOperation, type OperationContext } from "./operation.js";
import { replayResult } from "./replay.js";
import { forkRunner, liveInput, openRerun, type Rerun, type RerunContext, withDetails } from "./rerun.js";

export { describeFailure } from "../explore/goals.js";
export { PROVIDER_CHOICES } from "../providers/registry.js";

export const fork = defineOperation({
  name: "fork",
  summary: "Change one step, and let the run go on live from there",
  effects: "runs-agent",
  input: liveInput.extend(stepInput.shape).extend({
    ...turnInput,
    /** `forkSettings` checks these. */
    edits: z.custom<Edits>().optional(),
    id: z.string().optional(),
    /** The store for the child. Default: the context's. */
    out: z.string().optional(),
    ...spendingInput,
  }),
  async run(input, context: RerunContext) {
    const { edits = {}, goal, id, out } = input;
    const { scorer, signal, serializers } = context;
    // The turn only chooses the step: all the turns run.
    const rerun = await openRerun({ ...input, turn: undefined }, context);
    const { session: parent, selector } = rerun;
    const step = forkStepOf(parent, { step: input.step, site: input.site, turn: input.turn }, edits, selector);
    const settings = forkSettings(step, edits, input, serializers);
    const score = scorerFor(goal, scorer?.score);
    if (input.dryRun) return dryRun(parent, step, settings, context, edits.transformRequest);

    const runner = await forkRunner(context);
    settings.allowance = await allowanceWithin(input.budget, parent, step.step, edits, runner.withoutAgent);
    const forks = { ...rerun.request, goal, env: context.env };
    assertCanRunGoal(parent, step, forks, context.runner);
    warnOfRepeats(context, parent, step);
    const store = out ? openStore(out) : context.store;
    const request = { ...forks, store, id, settings, transform: edits.transformRequest, signal };
    const { forked, commands } = await forkForGoal(parent, request, runner);

    let unknownGoal: string | undefined;
    const scoring = score && scoreWith(score, rolloutOf(forked, forked.trace, request));
    const scored = await scoring?.catch((error) => {
      if (!(error instanceof UnknownGoalError)) {
        context.onEvent({
          type: "notice",
          message: `The fork could not be judged. It is saved as "${forked.child.id}".`,
        });
        throw error;
      }
      unknownGoal = error.message;
    });
    // Only a full score reaches the goal.
    const result: ForkOutput = forkResult(rerun, forked, scored ? scored.score >= 1 : null, context);
    if (commandsOf(goal).commands.length > 0) Object.assign(result, { goalCommands: commands, unknownGoal });
    return result;
  },
});

export type ForkOutput = ReturnType<typeof forkResult> & {
  /** For a goal with commands: the results of those that ran, and why the goal could not be judged. */
  goalCommands?: CommandResult[];
  unknownGoal?: string;
};

function forkResult(rerun: Rerun, forked: Forked, reachedGoal: boolean | null, { store }: OperationContext) {
  const { child, parentStep, step, stopped = null, trace, run, ...counts } = forked;
  const result = {
    id: child.id,
    parent: { id: rerun.session.id, step: parentStep },
    reachedGoal,
    ...counts,
    stopped,
    text: trace.text,
    toolCalls: trace.toolCalls,
    exitCode: exitCodeOf(run.exit),
    path: child.location,
  };
  const before = rerun.session.steps[parentStep];
  const compare = async () => before && step && diffSteps(before, step);
  return withDetails(result, { ...rerun, forked, childSelector: selectorOf(child, store), compare });
}

export const replayLive = defineOperation({
  name: "replay-live",
  summary: "Replay, and fork wherever the agent first differs",
  effects: "runs-agent",
  input: liveInput
    .omit({ goal: true, dryRun: true })
    .extend({ id: z.string().optional(), realtime: z.boolean().optional(), ...turnInput, ...spendingInput }),
  async run(input, context) {
    const { runner, signal } = context;
    assertInput(runner, "Going live from a difference needs the agent: a command, or a handler.");
    const rerun = await openRerun(input, context);
    const { id, realtime } = input;
    const allowance = await allowanceWithin(input.budget, rerun.session);
    const settings = { ...forkSettings(undefined, {}, input), allowance, trustedHosts: ownHosts(context.env) };
    const request = { ...rerun.request, id, realtime, signal, settings };
    warnOfRepeats(context, rerun.session);
    const { forked, ...replayed } = await forkIfItDiffers(rerun.session, request, runner);
    if (!forked) return replayResult(rerun, replayed);
    return Object.assign(forkResult(rerun, forked, null, context), { agentRan: true, matched: false });
  },
});
