import { assertInput } from "../../base/assertions.js";
import { definedFields } from "../../base/json.js";
import type { StepChoice } from "../../inspect/select-step.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import type { BudgetLimits } from "../budget.js";
import { checkSearchSettings } from "../check-input.js";
import { forkSettings, forkStepOf, type LiveOptions } from "../edits.js";
import type { Action, SearchFile } from "./search-file.js";
import { DEFAULT_STRATEGY } from "./strategies.js";
import { stepFor } from "./tree.js";

export const DEFAULT_ROLLOUTS = 20;

export interface SearchBudget extends BudgetLimits {
  /** How many actions may be stacked. Default: 1. */
  maxDepth?: number;
  /** Stop as soon as one rollout scores this much. */
  stopScore?: number;
}

export interface SearchTuning {
  strategy?: string;
  /** Default: 20 rollouts, one at a time. */
  budget?: SearchBudget;
  /** Fixes the strategy's own random choices. Default: 0. */
  seed?: number;
  /** How many candidates `beam` builds on. Default: 3. */
  beamWidth?: number;
  /** How much the tree searches favour what they have tried little. Default: 1. */
  exploration?: number;
}

/** Each setting comes from `given`, else from the search that is being resumed, else from the defaults. */
export function settingsOf(given: SearchTuning, saved?: SearchFile): Pick<SearchFile, "strategy" | "seed" | "budget"> {
  const { strategy = saved?.strategy ?? DEFAULT_STRATEGY, seed = saved?.seed ?? 0 } = given;
  const { beamWidth, exploration, ...limits } = {
    maxRollouts: DEFAULT_ROLLOUTS,
    maxDepth: 1,
    ...saved?.budget,
    ...definedFields({ ...given.budget, beamWidth: given.beamWidth, exploration: given.exploration }),
  };
  checkSearchSettings({ budget: { ...given.budget, ...limits }, seed, beamWidth, exploration });
  return { strategy, seed, budget: { ...limits, ...definedFields({ beamWidth, exploration }) } };
}

/** The step that a search starts from. With none chosen, there must be only one that the first action fits. */
export function searchStepOf(parent: Session, choice: StepChoice, actions: readonly Action[], selector?: string): Step {
  const first = actions.find(({ atStep, site }) => typeof atStep !== "number" && site === undefined);
  return forkStepOf(parent, choice, (choice.step === undefined && first?.overrides) || {}, selector);
}

/** Where each action applies in the searched session. One that names a step which only a child has is left out. */
export function firstForks(parent: Session, from: Step, actions: readonly Action[], live: LiveOptions, depth: number) {
  assertInput(actions.length > 0, "A search needs at least one action.");
  const forks = actions.flatMap((action) => {
    const { id, atStep, site, overrides = {} } = action;
    const place = stepFor(action, parent.steps.slice(from.step), true);
    const where = site === undefined ? `step ${atStep}` : `the site "${site}"`;
    const lacking = `The action "${id}" names ${where}, which the session lacks from step ${from.step} on.`;
    assertInput(place || depth > 1, lacking);
    if (!place) return [];
    const step = forkStepOf(parent, { step: place.step }, overrides);
    // A tool result is checked when it is used, because the user's serializers are not available here.
    return [{ action, step, settings: forkSettings(step, { ...overrides, toolResult: undefined }, live) }];
  });
  assertInput(forks.length > 0, `No action names a step that the session has from step ${from.step} on.`);
  return forks;
}
