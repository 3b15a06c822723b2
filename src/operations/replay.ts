import * as z from "zod";
import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";
import { rankedInputs } from "../engine/drift-causes.js";
import { replacedMemory } from "../engine/expected-steps.js";
import { expectedExitCode } from "../runners/judge-run.js";
import { type Replayed, replaySession } from "../runners/run-session.js";
import { exitCodeOf } from "../runners/runner.js";
import { outputWarnings } from "../session/output.js";
import { placeholderWarnings, rebuildProblem } from "../session/replayable.js";
import { sessionInput, turnInput } from "./inputs.js";
import { defineOperation } from "./operation.js";
import { openRerun, type Rerun, rerunInput, withDetails } from "./rerun.js";

export const replay = defineOperation({
  name: "replay",
  summary: "Run an agent offline, answered from a session",
  effects: "runs-agent",
  input: rerunInput.extend({ realtime: z.boolean().optional(), ...turnInput }),
  async run(input, context) {
    const { runner, signal } = context;
    assertInput(runner, "There is no agent to replay.", `Give the agent's command, or ${option("handler")}.`);
    const rerun = await openRerun(input, context);
    const request = { ...rerun.request, realtime: input.realtime, signal };
    return replayResult(rerun, await replaySession(runner, rerun.session, request));
  },
});

export { describeInput } from "../engine/drift.js";

export type ReplayResult = ReturnType<typeof replayResult>;

export function replayResult(rerun: Rerun, { outcome, verdict }: Replayed) {
  const { id, steps, tracks, facts } = rerun.session;
  const numbers = new Set(outcome.served);
  const served = steps.filter(({ step }) => numbers.has(step));
  const noNode = "The command started no Node or Python process, so replay controlled nothing that it did.";
  const unusedMemory = outcome.tracks.flatMap((track) => replacedMemory(track, numbers));
  const noMemory = `The agent made none of the ${unusedMemory.length} statements of its recorded checkpointer or memory, so what it keeps there was not compared.`;
  const result = {
    id,
    agentRan: true as const,
    matched: verdict.kind === "matched",
    verdict: verdict.kind,
    served: served.length,
    exitCode: exitCodeOf(outcome.exit),
    recordedExitCode: expectedExitCode(rerun.session, outcome),
    drift: verdict.kind === "drifted" ? verdict.drift : (outcome.drift ?? null),
    blocked: outcome.blocked,
    /** The files and variables that were not as recorded, whether or not that made a difference. */
    inputs: rankedInputs(outcome.differences),
    warnings: [
      ...[...new Set([...(facts.gaps ?? []), ...(facts.warnings ?? [])])].map(
        (warning) => `When recording: ${warning}`,
      ),
      ...outputWarnings(tracks),
      ...(outcome.processes === 0 ? [noNode] : []),
      ...(unusedMemory.length > 0 && verdict.kind === "matched" ? [noMemory] : []),
      ...outcome.warnings,
      ...placeholderWarnings(served, "was"),
    ],
  };
  return withDetails(result, { ...rerun, outcome, verdict });
}

export const playBack = defineOperation({
  name: "play-back",
  summary: "Rebuild each response of a session as replay would, with no agent",
  effects: "reads",
  input: sessionInput,
  async run(input, context) {
    const { session } = await openRerun(input, context);
    const problems = session.steps.flatMap((step) => {
      const problem = rebuildProblem(step);
      return problem ? [{ step: step.step, problem }] : [];
    });
    // Loaded only here, to keep a plain replay quick to start.
    const { timelineOf } = await import("../inspect/timeline.js");
    const rebuilt = session.steps.length - problems.length;
    return withDetails({ ...(await timelineOf(session)), agentRan: false, rebuilt, problems }, { session });
  },
});
