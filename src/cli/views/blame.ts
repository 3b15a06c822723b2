import { withFlags } from "../../base/advice.js";
import { counted, SEPARATOR } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { BlameFile, BlameRollout, BlameStep, BlameStop, Suspect } from "../../explore/blame/blame-file.js";
import { BUDGET_STOPS } from "../budget-options.js";
import { type Column, clip, fill, renderTable, type Screen, wrap } from "../terminal.js";
import { describeSpent } from "./search.js";

const STOPS: Record<BlameStop, string> = {
  ...BUDGET_STOPS,
  settled: "more rollouts would add little",
  unusable: "most rollouts had no known outcome",
  interrupted: "it was interrupted",
  error: "an error ended it",
};

const OUTCOMES: Record<BlameRollout["outcome"], string> = {
  reached: "reached the goal",
  missed: "missed the goal",
  "tool-miss": "stopped at a tool miss",
  error: "has no outcome",
};

const COLUMNS: Column[] = [
  { title: "" },
  { title: "from step", align: "right" },
  { title: "reached", align: "right" },
  { title: "chance", align: "right" },
  { title: "95% interval" },
  { title: "unknown", align: "right" },
  { title: "recorded answer", minWidth: 16 },
];

const figure = (chance: number) => chance.toFixed(2);
/** Rounded down, since no number of rollouts makes it certain. */
const percent = (probability: number) => `${Math.min(99, Math.floor(probability * 100))}%`;

export function renderBlame(blame: BlameFile, answerAt: (step: number) => string, screen: Screen): string {
  const { id, session, steps, rollouts, verdict, stoppedReason } = blame;
  const rows = steps.map((tried) => [
    tried.step === blame.step ? ">" : "",
    ...rowOf(tried),
    safeLine(answerAt(tried.step)),
  ]);
  const wrapped = (text: string) => wrap(safeLine(withFlags(text)), screen.columns);
  return [
    screen.paint("bold", `Blame ${id} of "${safeLine(session)}"`),
    ...fill([counted(rollouts.length, "rollout"), describeSpent(blame)], SEPARATOR, screen.columns),
    "",
    ...renderTable(COLUMNS, rows, screen),
    "",
    ...wrapped(verdictOf(blame)).map((line) => screen.paint(verdict === "found" ? "bold" : "yellow", line)),
    ...notesOf(blame)
      .flatMap(wrapped)
      .map((line) => screen.paint("yellow", line)),
    ...(stoppedReason ? wrapped(`Stopped: ${STOPS[stoppedReason]}.`) : []),
  ].join("\n");
}

function rowOf({ step, samples, successes, chance, interval, unknown }: BlameStep): string[] {
  return [
    String(step),
    `${successes}/${samples}`,
    chance === null ? "?" : figure(chance),
    chance === null ? "" : interval.map(figure).join(" to "),
    unknown > 0 ? String(unknown) : "",
  ];
}

function verdictOf({ verdict, step, suspects, steps }: BlameFile): string {
  const sureness = `${percent(suspects[0]?.probability ?? 0)} likely`;
  switch (verdict) {
    case "found":
      return `The run was lost at step ${step} (${sureness}): it is the last from which the goal was within reach.`;
    case "never":
      return (
        `No step is to blame (${sureness}): the chance is low from the first on. ` +
        "Look at the prompt, the tools' results and the goal."
      );
    case "weak": {
      const likeliest = steps.some(({ samples }) => samples > 0) ? suspects.map(describeSuspect).join(", ") : "";
      return `The evidence is too weak to name a step.${likeliest && ` Likeliest: ${likeliest}.`}`;
    }
  }
}

function describeSuspect({ step, probability }: Suspect): string {
  return `${step === null ? "no step" : `step ${step}`} (${percent(probability)})`;
}

/** What a reader must know before trusting the verdict. */
function notesOf({ rollouts, hangsOnToolMisses, budget, tokensSpent, costUsd }: BlameFile): string[] {
  const misses = rollouts.filter(({ outcome }) => outcome === "tool-miss");
  const errors = rollouts.filter(({ outcome }) => outcome === "error");
  const isOver = tokensSpent > (budget.maxTokens ?? Infinity) || (costUsd ?? 0) > (budget.maxUsd ?? Infinity);
  const notes = [
    misses.length > 0 &&
      `${counted(misses.length, "rollout")} stopped at a call that the session does not hold: unknown, not failed. ` +
        `${hangsOnToolMisses ? "The answer depends on them. " : ""}To run on, use --tool-miss stub or --tool-miss live.`,
    errors.length > 0 && `${counted(errors.length, "rollout")} had no outcome. The first: ${errors[0]?.error}`,
    isOver && "The budget was passed, by a rollout that cost more than any before it.",
  ];
  return notes.filter((note) => note !== false);
}

/** One line for each rollout that ends. */
export function renderRollout(blame: BlameFile, { step, outcome, error }: BlameRollout, screen: Screen): string {
  const count = `[${blame.rollouts.length}/${blame.budget.maxRollouts}]`;
  const why = error === undefined || outcome === "tool-miss" ? [] : [error];
  const line = [`${count} from step ${step}: ${OUTCOMES[outcome]}`, describeSpent(blame), ...why].join(SEPARATOR);
  return screen.paint("dim", clip(safeLine(line), screen.columns));
}
