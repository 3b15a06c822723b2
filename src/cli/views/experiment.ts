import { counted, dollars, grouped } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type {
  ExperimentEstimate,
  ExperimentFile,
  ExperimentSession,
} from "../../explore/experiment/experiment-file.js";
import {
  describeCounts,
  describeDifference,
  describeUnknowns,
  measureRows,
  regressionsOf,
  scoreText,
} from "../../operations/experiment.js";
import { pairCommand } from "../../operations/report/experiment-reports.js";
import { clip, fill, indent, paragraphs, type Screen, wrap } from "../terminal.js";
import { closingLines, describeSpent } from "./rollouts.js";
import { type Column, renderTable } from "./table.js";

const MAX_SHOWN = 5;

const MEASURES: Column<string[]>[] = ["", "before", "after", "change"].map((title, index) => ({
  title,
  align: index > 0 ? "right" : undefined,
  cell: (row) => row[index] ?? "",
}));

export function renderExperiment(file: ExperimentFile, screen: Screen, pasteable: (command: string) => string): string {
  const { id, title, sessions, rollouts, diagnostics, stoppedReason } = file;
  const untouched = sessions.filter(({ touched }) => touched === false).length;
  const facts = [counted(sessions.length, "session"), `${grouped(untouched)} untouched`, counted(rollouts, "fork")];
  const regression = (session: ExperimentSession) => {
    const { before, after, reason } = session;
    const line = `${session.id}  ${scoreText(before)} → ${scoreText(after)}`;
    return [clip(safeLine(`${line} ${reason ?? ""}`), screen.columns - 2), indent(pasteable(pairCommand(session)))];
  };
  const blocks = [
    [
      screen.paint("bold", clip(`Experiment ${id}: ${safeLine(title)}`, screen.columns)),
      ...fill([...facts, `spent ${describeSpent(file)}`], screen.columns),
    ],
    [screen.paint("bold", describeCounts(file)), ...wrap(describeDifference(file), screen.columns)],
    file.difference ? renderTable(MEASURES, measureRows(file), screen) : [],
    section("Worse:", regressionsOf(file).map(regression)),
    section("Unknown:", unknownLines(file, screen)),
    closingLines(
      diagnostics.map(({ message }) => message),
      stoppedReason === "finished" ? null : stoppedReason,
      screen,
    ),
  ];
  return paragraphs(blocks);
}

export function renderEstimate(result: ExperimentEstimate, screen: Screen): string {
  const { title, estimate, sessions, diagnostics } = result;
  const unknown = sessions.flatMap(({ id, error }) =>
    error === null ? [] : { id, change: "unknown" as const, reason: error },
  );
  const touched = sessions.filter(({ touched, error }) => touched && error === null).length;
  const price = estimate.costUsd === null ? "cost unknown" : dollars(estimate.costUsd);
  const cost = `${counted(estimate.rollouts, "fork")} and about ${counted(estimate.tokens, "token")} (${price})`;
  const summary = `It touches ${grouped(touched)} of ${counted(sessions.length, "session")}. By their recorded calls that takes ${cost}, without any calls of a judge.`;
  return paragraphs([
    [clip(`The change: ${safeLine(title)}`, screen.columns), ...wrap(summary, screen.columns)],
    section("These cannot be run:", unknownLines({ sessions: unknown }, screen)),
    closingLines(
      diagnostics.map(({ message }) => message),
      null,
      screen,
    ),
    ["This was a dry run: nothing was sent or saved."],
  ]);
}

function unknownLines(file: Parameters<typeof describeUnknowns>[0], screen: Screen): string[][] {
  return describeUnknowns(file).map((text) => wrap(text, screen.columns - 2));
}

/** The first few items under a heading. Each item is some lines. */
function section(heading: string, items: string[][]): string[] {
  const more = items.length > MAX_SHOWN ? [`and ${items.length - MAX_SHOWN} more, which --json lists`] : [];
  const lines = [...items.slice(0, MAX_SHOWN).flat(), ...more];
  return lines.length > 0 ? [heading, ...lines.map((line) => indent(line))] : [];
}
