/** An experiment in words: its change, and what a reader must know before trusting its result. */

import { option } from "../../base/advice.js";
import { definedFields } from "../../base/json.js";
import { counted, grouped } from "../../base/quantities.js";
import { previewText } from "../../inspect/preview.js";
import { systemTextOf } from "../../providers/messages.js";
import { describeCall } from "../../session/step.js";
import { isOverBudget } from "../budget.js";
import { diagnosticsOf } from "../result-files.js";
import type { ExperimentDiagnostic, ExperimentFile } from "./experiment-file.js";
import type { Plan } from "./plan.js";
import type { ExperimentRequest } from "./request.js";

const PROMPT_START = 40;

export function titleOf({ edits }: ExperimentRequest): string {
  const { scope: _, ...changes } = definedFields({ ...edits });
  const shown = (value: unknown) => (typeof value === "function" ? "a function" : JSON.stringify(value));
  const phrases = Object.entries(changes).map(([name, value]) => `${name} ${shown(value)}`);
  return phrases.join(", ") || "the code as it is now";
}

/** What is known before anything runs. */
export function planDiagnostics({ guess }: Plan, { runner }: ExperimentRequest): ExperimentDiagnostic[] {
  const prompt = previewText(systemTextOf(guess?.step.modelRequest()?.messages ?? [])).slice(0, PROMPT_START);
  const call =
    guess && `step ${guess.step.step}, ${describeCall(guess.step)}${prompt && `, whose prompt begins "${prompt}"`}`;
  return diagnosticsOf({
    "other-calls":
      guess &&
      `The edits leave some calls alone. In "${guess.id}" they begin at ${call}. To choose, give ${option("site")}, ${option("step")} or ${option("scope")}.`,
    "last-call-only":
      runner.withoutAgent && "With no agent, one call of each session is asked again, with its history as recorded.",
  });
}

/** Adds the diagnostics of the results. A difference that the choice of sessions can explain could be chance, whatever its size. */
export function diagnose(file: ExperimentFile, hasControls: boolean, waits: number): ExperimentFile {
  const { sessions, counts, setup, budget, chosenBy, tokensSpent } = file;
  const known = sessions.filter(({ change }) => change !== "unknown");
  const wentAlike = new Set(known.flatMap(({ before }) => before ?? [])).size === 1;
  const isBiased = !hasControls && (chosenBy === "outcome" || (chosenBy === "name" && wentAlike));
  const isDoubted = isBiased && file.difference?.couldBeChance === false;
  const control = setup.edits ? `${option("repeat", 3)} does that` : "That takes edits in place of a change of code";
  const noisy = sessions.filter(({ withinNoise }) => withinNoise).length;
  const isOver = isOverBudget(file, budget);

  const found = diagnosticsOf({
    "chosen-by-outcome":
      isDoubted &&
      `These sessions seem to be chosen by how they went, and such runs often go otherwise when they are only asked again. To tell, compare with fresh runs without the change. ${control}.`,
    "within-noise":
      noisy > 0 &&
      `In ${counted(noisy, "session")} the scores differ by no more than repeated runs do, which counts as the same.`,
    untouched:
      counts.same > 0 &&
      sessions.every(({ touched }) => touched === false) &&
      `The change touches none of the sessions.${setup.edits ? "" : " Recorded tools and commands are served, so a change inside one is not run."}`,
    "rate-limited": waits > 0 && `The provider was busy ${counted(waits, "time")}, and was asked again after a wait.`,
    "over-budget":
      isOver &&
      `It spent ${grouped(tokensSpent)} tokens, which passed the budget: a call took more than was estimated.`,
  });
  const difference = file.difference && {
    ...file.difference,
    couldBeChance: file.difference.couldBeChance || isDoubted,
  };
  return { ...file, difference, diagnostics: [...file.diagnostics, ...found] };
}
