/** What an experiment would take, by the recorded calls. */

import { Redactor } from "../../../exporters/redaction/redactor.js";
import { option } from "../../base/advice.js";
import { assertInput } from "../../base/assertions.js";
import { counted, sum } from "../../base/quantities.js";
import { addCosts, Budget, type Cost, FREE } from "../budget.js";
import { planDiagnostics, titleOf } from "./diagnostics.js";
import { type ExperimentEstimate, isJudged } from "./experiment-file.js";
import { findDifferences, type Plan, planExperiment } from "./plan.js";
import { type ExperimentRequest, hasControls } from "./request.js";

/** An experiment that could need more forks than this must be given a limit. */
export const UNLIMITED_ROLLOUTS = 200;

/** How many forks each session still needs, at most. */
function rolloutsOf({ sessions }: Plan, request: ExperimentRequest): number[] {
  return sessions.map(({ touched, error }, index) => {
    const done = request.saved?.sessions[index]?.trials.filter(isJudged).length ?? 0;
    return touched === false || error !== undefined ? 0 : (request.repeat - done) * (hasControls(request) ? 2 : 1);
  });
}

export function assertSmallOrLimited(plan: Plan, request: ExperimentRequest): void {
  const { maxRollouts, maxTokens, maxUsd } = request.budget ?? {};
  const most = sum(rolloutsOf(plan, request));
  const tooMany = `This could take ${counted(most, "fork")}, and more than ${UNLIMITED_ROLLOUTS} need a limit.`;
  const limits = `${option("maxUsd")}, ${option("maxTokensSpent")} or ${option("maxRollouts")}`;
  const next = `See the cost with ${option("dryRun")}. Then set ${limits}.`;
  assertInput(most <= UNLIMITED_ROLLOUTS || (maxRollouts ?? maxTokens ?? maxUsd), tooMany, next);
}

/** Nothing is sent or saved. */
export async function estimateExperiment(request: ExperimentRequest): Promise<ExperimentEstimate> {
  const { concurrency } = new Budget(request.budget ?? {}, 1).limits;
  const plan = await planExperiment(request);
  if (!request.edits) await findDifferences(plan, request, concurrency);
  const redactor = new Redactor(plan.rules);
  const counts = rolloutsOf(plan, request);
  const sessions = plan.sessions.map(({ id, touched, step, expected, error }, index) => {
    const rollouts = counts[index] ?? 0;
    const { tokensSpent: tokens, costUsd } = Array<Cost>(rollouts).fill(expected).reduce(addCosts, FREE);
    return { id, touched, step, rollouts, tokens, costUsd, error: error === undefined ? null : redactor.text(error) };
  });
  const total = sessions.reduce((cost, one) => addCosts(cost, { ...one, tokensSpent: one.tokens }), FREE);
  return {
    dryRun: true,
    title: redactor.text(titleOf(request)),
    estimate: { rollouts: sum(counts), tokens: total.tokensSpent, costUsd: total.costUsd },
    diagnostics: planDiagnostics(plan, request),
    sessions,
  };
}
