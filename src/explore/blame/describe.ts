/** A blame's result in words, for the terminal and the web page. */
import { option } from "../../base/advice.js";
import { counted } from "../../base/quantities.js";
import { isOverBudget } from "../budget.js";
import type { BlameFile, Suspect } from "./blame-file.js";

const GOOD_CHANCE = 0.2;

/** Rounded down, since no number of rollouts makes it certain. */
const percent = (probability: number) => `${Math.min(99, Math.floor(probability * 100))}%`;

export function hasNoOutcome(rollouts: BlameFile["rollouts"]): boolean {
  return rollouts.length > 0 && rollouts.every(({ outcome }) => outcome === "error");
}

export function verdictOf({ verdict, step, suspects, steps, recordingPasses, rollouts }: BlameFile): string {
  if (hasNoOutcome(rollouts))
    return `Nothing was learnt, since no rollout had an outcome. The first: ${rollouts[0]?.error}`;
  if (recordingPasses)
    return "There is not enough evidence to name a step: judged again, the recording itself passed. Look at the goal or the scorer.";
  const sureness = `${percent(suspects[0]?.probability ?? 0)} likely`;
  if (verdict === "found")
    return `The run was lost at step ${step} (${sureness}): it is the last from which the goal was within reach.`;
  if (verdict === "never")
    return `No step is to blame (${sureness}): the chance is low from the first on. Look at the prompt, the tools' results and the goal.`;
  const likeliest = steps.some(({ samples }) => samples > 0) ? suspects.map(describeSuspect).join(", ") : "";
  return `There is not enough evidence to name a step.${likeliest && ` Likeliest: ${likeliest}.`}`;
}

function describeSuspect({ step, probability }: Suspect): string {
  return `${step === null ? "no step" : `step ${step}`} (${percent(probability)})`;
}

/** The last step has no later one to be compared with, so it is slow to be named. Its own rollouts still say this much. */
function lastStepNote({ verdict, candidates, steps, recordingPasses }: BlameFile): string | false {
  const last = steps.find(({ step }) => step === candidates.at(-1));
  if (verdict !== "weak" || recordingPasses || !last || last.interval[0] < GOOD_CHANCE) return false;
  const seen = `Asked again, the last step (${last.step}) reached the goal in ${last.successes} of ${last.samples}`;
  return `${seen}, so the run could still have been saved there. An earlier step may have lowered its chance too.`;
}

export function notesOf(blame: BlameFile): string[] {
  const isOver = isOverBudget(blame, blame.budget);
  const { rollouts, hangsOnToolMisses } = blame;
  const misses = rollouts.filter(({ outcome }) => outcome === "tool-miss");
  const errors = rollouts.filter(({ outcome }) => outcome === "error");
  const notes = [
    lastStepNote(blame),
    misses.length > 0 &&
      `${counted(misses.length, "rollout")} stopped at a call that the session does not hold: unknown, not failed. ` +
        `${hangsOnToolMisses ? "The answer depends on them. " : ""}To run on, use ${option("toolMiss", "stub")} or ${option("toolMiss", "live")}.`,
    errors.length > 0 &&
      errors.length < rollouts.length &&
      `${counted(errors.length, "rollout")} had no outcome. The first: ${errors[0]?.error}`,
    isOver && "The budget was passed, by a rollout that cost more than any before it.",
  ];
  return notes.filter((note) => note !== false);
}
