import { Redactor } from "../../../exporters/redaction/redactor.js";
import { definedFields } from "../../base/json.js";
import { sum } from "../../base/quantities.js";
import { Budget } from "../budget.js";
import type { Goal } from "../goals.js";
import { identityOf, runningIn, type Setup, storedForm } from "../resuming.js";
import type { Scorer } from "../scorers/scorer.js";
import { compare } from "./comparison.js";
import { diagnose, planDiagnostics, titleOf } from "./diagnostics.js";
import { assertSmallOrLimited } from "./estimate.js";
import {
  EXPERIMENTS,
  type ExperimentFile,
  type ExperimentProgress,
  type ExperimentStop,
  isJudged,
  type SessionTrials,
  type Trial,
} from "./experiment-file.js";
import { type Plan, planExperiment } from "./plan.js";
import { type ExperimentRequest, hasControls } from "./request.js";
import { assertResumable, countEarlierTries } from "./resume.js";
import { StoredTries } from "./stored-tries.js";
import { type Entry, Trials } from "./trials.js";

/** The file is rewritten whole, so saving may take at most one part in this many of the time. What it lacks is in the store. */
const SAVE_SPACING = 20;

export interface Judging {
  score: Scorer;
  /** The goal, if there is no scorer beside it. */
  onlyGoal?: Goal | null;
  setup: Setup;
}

/** One change over many sessions. Throws only if the store fails, or nothing at all could be run. */
export async function experiment(
  request: ExperimentRequest,
  { score, onlyGoal, setup: judging }: Judging,
  onProgress?: (progress: ExperimentProgress) => void,
): Promise<ExperimentFile> {
  const { store, saved, repeat, chosenBy } = request;
  const limits = { ...saved?.budget, ...definedFields({ ...request.budget }) };
  const budget = new Budget(limits, Number.MAX_SAFE_INTEGER);
  const plan = await planExperiment(request);
  const redactor = new Redactor(plan.rules);
  const setup = storedForm({ ...judging, ...setupOf(request) }, redactor);
  const { id, createdAt } = identityOf(saved);
  const tries = await StoredTries.of(request, saved?.id);
  const entries = entriesOf(plan, request);
  if (saved) {
    await assertResumable(saved, setup, { ...request, ...plan, entries, tries });
    await countEarlierTries(id, entries, tries, budget);
  } else assertSmallOrLimited(plan, request);

  const write = EXPERIMENTS.saver(store);
  const head = { version: 1 as const, id, createdAt, title: redactor.text(titleOf(request)), repeat, chosenBy, setup };
  const diagnostics = planDiagnostics(plan, request);
  const states = entries.map(({ state }) => state);
  let nextSaveMs = 0;
  const save = async (stoppedReason: ExperimentStop | null) => {
    const beganMs = performance.now();
    nextSaveMs = Number.POSITIVE_INFINITY;
    const run = {
      budget: limits,
      ...budget.spent,
      rollouts: budget.rollouts,
      stoppedReason,
      runningIn: runningIn(stoppedReason),
      diagnostics,
    };
    const summary = compare(structuredClone(states), hasControls(request));
    const file = await write(diagnose({ ...head, ...run, ...summary }, hasControls(request), trials.waits));
    nextSaveMs = beganMs + SAVE_SPACING * (performance.now() - beganMs);
    return file;
  };
  const report = (session?: SessionTrials, trial?: Trial) => {
    const done = sum(states.map((state) => state.trials.filter(Boolean).length));
    onProgress?.({ id, done, total: states.length * repeat, ...budget.spent, session, trial });
  };
  const onTrial = async (session: SessionTrials, trial: Trial) => {
    if (performance.now() >= nextSaveMs) await save(null);
    report(session, trial);
  };

  const goals = typeof onlyGoal === "object" ? Object.keys(definedFields({ ...onlyGoal })) : [];
  const isMetOnceReached = goals.length === 1 && goals[0] === "tool";
  const trials = new Trials(request, plan, { id, score, isMetOnceReached, budget, tries, redactor, onTrial });
  await save(null);
  try {
    report();
    const stop = await trials.run(entries);
    const hasRun = budget.rollouts > 0 || states.some((state) => state.trials.some(isJudged));
    if (trials.startError && !hasRun) throw trials.startError;
    return await save(stop);
  } catch (error) {
    // If this fails too, the first error says why.
    await (budget.rollouts > 0 || saved ? save("error") : EXPERIMENTS.remove(store, id)).catch(() => {});
    throw error;
  }
}

function setupOf({ edits, step, site, runner, live }: ExperimentRequest): Setup {
  const { toolMiss = "error", runEffects = false, baseUrl } = live;
  const change = { edits: edits ?? null, step: step ?? null, site: site ?? null };
  return { ...change, runsAgent: !runner.withoutAgent, ownBaseUrl: baseUrl !== undefined, toolMiss, runEffects };
}

/** A saved trial that could not be judged is due again. */
function entriesOf({ sessions }: Plan, { saved, repeat }: ExperimentRequest): Entry[] {
  return sessions.map((planned, index) => {
    const earlier = saved?.sessions[index];
    const { touched, step } = earlier ?? planned;
    const trials = earlier?.trials.map((trial) => (isJudged(trial) ? trial : null)) ?? Array(repeat).fill(null);
    const selector = planned.selector === planned.id ? undefined : planned.selector;
    return { planned, index, state: { id: planned.id, selector, touched, step, trials } };
  });
}
