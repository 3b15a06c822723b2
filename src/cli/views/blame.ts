import { withFlags } from "../../base/advice.js";
import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { BlameFile, BlameRollout, BlameStep } from "../../explore/blame/blame-file.js";
import { notesOf, verdictOf } from "../../operations/blame.js";
import { fill, type Screen, wrap } from "../terminal.js";
import { closingLines, describeSpent, figure, progressLine } from "./rollouts.js";
import { type Column, renderTable } from "./table.js";

const OUTCOMES: Record<BlameRollout["outcome"], string> = {
  reached: "reached the goal",
  missed: "missed the goal",
  "tool-miss": "stopped at a tool miss",
  error: "has no outcome",
};

export function renderBlame(blame: BlameFile, answerAt: (step: number) => string, screen: Screen): string {
  const { id, session, steps, rollouts, verdict, stoppedReason } = blame;
  const columns: Column<BlameStep>[] = [
    { title: "", cell: ({ step }) => (step === blame.step ? ">" : "") },
    { title: "from step", align: "right", cell: ({ step }) => String(step) },
    { title: "reached", align: "right", cell: ({ successes, samples }) => `${successes}/${samples}` },
    { title: "chance", align: "right", cell: ({ chance }) => (chance === null ? "?" : figure(chance)) },
    {
      title: "95% interval",
      cell: ({ chance, interval }) => (chance === null ? "" : interval.map(figure).join(" to ")),
    },
    { title: "unknown", align: "right", cell: ({ unknown }) => String(unknown || "") },
    { title: "recorded answer", minWidth: 16, cell: ({ step }) => safeLine(answerAt(step)) },
  ];
  return [
    screen.paint("bold", `Blame ${id} of "${safeLine(session)}"`),
    ...fill([counted(rollouts.length, "rollout"), describeSpent(blame)], screen.columns),
    "",
    ...renderTable(columns, steps, screen),
    "",
    ...wrap(withFlags(verdictOf(blame)), screen.columns).map((line) =>
      screen.paint(verdict === "found" ? "bold" : "yellow", line),
    ),
    ...closingLines(notesOf(blame), stoppedReason, screen),
  ].join("\n");
}

export function renderRollout(blame: BlameFile, { step, outcome, error }: BlameRollout, screen: Screen): string {
  const count = `[${blame.rollouts.length}/${blame.budget.maxRollouts}]`;
  const why = outcome !== "tool-miss" && error;
  const what = blame.candidates.includes(step) ? `from step ${step}` : "the recording, judged again";
  return progressLine([`${count} ${what}: ${OUTCOMES[outcome]}`, describeSpent(blame), why], screen);
}
