import { shellWords } from "../../base/command-line.js";
import { compactCount, counted, dollars, duration, localTime } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Timeline, TimelineStep } from "../../inspect/timeline.js";
import type { TimelineRow } from "../../inspect/timeline-rows.js";
import { describeBranch, describeTotals, isModelCall, timelineRows } from "../../operations/for-views.js";
import type { Outcome } from "../../session/step.js";
import { clip, fill, type Screen, type Style, wrap } from "../terminal.js";
import { fileLines } from "./files.js";
import { type Cell, type Column, renderTable } from "./table.js";

const MAX_INDENTS = 6;
const FAILED: Cell = { text: "error", style: "red" };
const SHORT_FILES = { files: 5, lines: 10 };
const PROVENANCE_STYLES = { recorded: "dim", edited: "yellow", live: "green", stub: "magenta" } as const;

export const PARTIAL_NOTES: Partial<Record<Outcome, string>> = {
  cancelled: "partial: the agent stopped reading",
  aborted: "partial: the agent aborted the call",
  unfinished: "partial: the run ended first",
};

/** What to show that is otherwise folded: housekeeping commands, and groups that only wrap others. */
interface Unfold {
  commands?: boolean;
  groups?: boolean;
}

/** The session's heading, its steps and its totals, with no line end after the last. */
export function renderTimeline(timeline: Timeline, screen: Screen, unfold: Unfold = {}): string {
  const { steps, groups, stepCount, totals, durationMs, parent } = timeline;
  const early = fileLines(timeline.filesBeforeSteps, "  ", screen, { ...SHORT_FILES, more: "--json" });
  const top = [...headingLines(timeline, screen), ...(early.length > 0 ? ["", "Before any step:", ...early] : [])];
  const rows = timelineRows(timeline, unfold.groups);
  if (stepCount + rows.length === 0) return [...top, "", "This session has no steps."].join("\n");

  const table = rows.length > 0 ? tableLines(rows, parent !== null, unfold, screen) : ["No step matches."];
  const foldedGroups = groups.length + steps.length - rows.length;
  if (foldedGroups > 0) table.push(screen.paint("dim", `… ${counted(foldedGroups, "more group")} (--all)`));
  const shown = steps.length < stepCount ? `${steps.length} shown of ` : "";
  const footer = [`${shown}${counted(stepCount, "step")} in ${duration(durationMs)}`, ...describeTotals(totals)];
  const branch = parent ? fill(describeBranch(totals), screen.columns) : [];
  return [...top, "", ...table, "", ...fill(footer, screen.columns), ...branch].join("\n");
}

function tableLines(rows: TimelineRow[], inFork: boolean, unfold: Unfold, screen: Screen): string[] {
  const isFolded = (row?: TimelineRow): row is TimelineStep =>
    !unfold.commands && row !== undefined && "step" in row && row.housekeeping;
  const unfolded = rows.filter((row) => !isFolded(row));
  const [titles = "", ...lines] = renderTable(columnsOf(inFork), unfolded, screen);
  const lineOf = new Map<TimelineRow, string | undefined>(unfolded.map((row, at) => [row, lines[at]]));
  const margin = rows.reduce((widest, row) => Math.max(widest, labelOf(row).length), 0) + 2;
  const folded: TimelineStep[] = [];
  const body = rows.flatMap((row, at) => {
    if (!isFolded(row)) return [lineOf.get(row) ?? "", ...noteLines(row, rows[at - 1], margin, screen)];
    folded.push(row);
    return isFolded(rows[at + 1]) ? [] : [foldLine(folded.splice(0), margin, screen)];
  });
  return [titles, ...body];
}

function labelOf(row: TimelineRow): string {
  return "step" in row ? String(row.step) : row.id;
}

function foldLine(steps: TimelineStep[], margin: number, screen: Screen): string {
  const numbers = [...new Set([steps[0]?.step, steps.at(-1)?.step])].join("-");
  const programs = new Set(steps.map(({ name }) => name.replace(/\s.*/s, "")));
  const text = `… ${numbers}: ${counted(steps.length, "housekeeping command")} (--all): ${[...programs].join(", ")}`;
  return " ".repeat(margin) + screen.paint("dim", clip(safeLine(text), screen.columns - margin));
}

function headingLines(timeline: Timeline, screen: Screen): string[] {
  const { id, parent, createdAt, integrity, fidelity, exit, command, stopped } = timeline;
  const fork = parent && `fork of ${parent.id} at step ${parent.step}`;
  const seal = integrity === "intact" ? "sealed" : integrity;
  const ending = exit && (exit.signal ?? `exit ${exit.code}`);
  const facts = [id, fork, localTime(createdAt), seal, fidelity, ending].filter((fact) => typeof fact === "string");
  const lines = fill(facts.map(safeLine), screen.columns).map((line) => screen.paint("bold", line));
  if (command) lines.push(screen.paint("dim", clip(safeLine(`$ ${shellWords(command)}`), screen.columns)));
  const tags = Object.entries(timeline.tags).map(([key, value]) => safeLine(`${key}=${value}`));
  lines.push(...fill(tags, screen.columns));
  for (const { number, firstStep, inputPreview, thrown } of timeline.turns) {
    const from = firstStep === null ? "" : `, from step ${firstStep}`;
    lines.push(clip(safeLine(`turn ${number}${from}: ${inputPreview}`), screen.columns));
    if (thrown !== null) lines.push(screen.paint("red", clip(safeLine(`  threw: ${thrown}`), screen.columns)));
  }
  const warning = stopped === null ? [] : wrap(`stopped early: ${stopped}`, screen.columns);
  return [...lines, ...warning.map((line) => screen.paint("yellow", line))];
}

function columnsOf(inFork: boolean): Column<TimelineRow>[] {
  const kindStyle = (step: TimelineStep) => (isModelCall(step) ? "cyan" : step.kind === "tool" ? "magenta" : "blue");
  const origin = ({ provenance }: TimelineStep) => (inFork || provenance !== "live" ? provenance : "");
  const ofStep = (cell: (step: TimelineStep) => Cell) => (row: TimelineRow) => ("step" in row ? cell(row) : "");
  const siteOf = (row: TimelineRow) => ("step" in row && row.site ? ` @${row.site}` : "");
  return [
    { title: "#", align: "right", cell: (row) => ({ text: labelOf(row), style: "step" in row ? "bold" : "dim" }) },
    {
      title: "kind",
      cell: (row) => ({ text: indentOf(row) + row.kind, style: "step" in row ? kindStyle(row) : "dim" }),
    },
    { title: "name", minWidth: 10, cell: (row) => safeLine(row.name + siteOf(row)) },
    { title: "from", cell: ofStep((step) => ({ text: origin(step), style: PROVENANCE_STYLES[step.provenance] })) },
    { title: "msgs", align: "right", optional: true, cell: ofStep(({ messages }) => String(messages ?? "")) },
    { title: "in", align: "right", cell: ofStep((step) => amount(step.inputTokens, compactCount, isModelCall(step))) },
    {
      title: "out",
      align: "right",
      cell: ofStep((step) => amount(step.outputTokens, compactCount, step.kind === "model")),
    },
    { title: "time", align: "right", cell: ({ kind, durationMs }) => (kind === "input" ? "" : duration(durationMs)) },
    { title: "cost", align: "right", cell: ofStep((step) => amount(step.costUsd, dollars, isModelCall(step))) },
    { title: "stop", minWidth: 10, cell: (row) => ("step" in row ? endingOf(row) : row.error === null ? "" : FAILED) },
  ];
}

/** An unknown amount is a dash, or nothing for a step that is not expected to have one. */
function amount(value: number | null, format: (value: number) => string, isExpected: boolean): Cell {
  return value === null ? { text: isExpected ? "-" : "", style: "dim" } : format(value);
}

function endingOf({ error, outcome, status, stopReason, command }: TimelineStep): Cell {
  if (PARTIAL_NOTES[outcome]) return { text: outcome, style: "yellow" };
  if (command?.ending) return { text: safeLine(command.ending), style: command.exit?.code === 0 ? undefined : "red" };
  if (status !== null && status >= 400) return { text: String(status), style: "red" };
  if (error !== null || outcome === "error") return FAILED;
  const cutShort = stopReason === "length" || stopReason === "content_filter";
  return { text: safeLine(String(stopReason ?? status ?? "")), style: cutShort ? "yellow" : undefined };
}

/** What went in, what came out and what went wrong, each on a line of its own so that 80 columns are enough. */
function noteLines(row: TimelineRow, previous: TimelineRow | undefined, margin: number, screen: Screen): string[] {
  const step = "step" in row ? row : undefined;
  const retried = previous?.error && previous.inputPreview === row.inputPreview;
  const notes: [mark: string, text: string | null | undefined, style: Style | undefined][] = [
    [
      step?.command ? `${safeLine(step.command.folder).replace(/^\.$/, "")}$` : "›",
      retried ? null : row.inputPreview,
      "dim",
    ],
    ["‹", row.preview, undefined],
    ["✗", row.error, "red"],
    ["!", step?.problem && `cannot be replayed: ${step.problem}`, "yellow"],
    ["!", step?.unverified ? "unverified: it lies past the damage" : null, "yellow"],
    ["!", step?.repaired && `repaired: ${step.repaired}`, "yellow"],
    ["!", step && PARTIAL_NOTES[step.outcome], "yellow"],
  ];
  const start = " ".repeat(margin) + indentOf(row);
  const lines = notes.flatMap(([mark, text, style]) =>
    text ? [start + screen.paint(style, clip(`${mark} ${safeLine(text)}`, screen.columns - start.length))] : [],
  );
  return [
    ...lines,
    ...(step ? fileLines(step.files, start, screen, { ...SHORT_FILES, more: `show ${step.step}` }) : []),
  ];
}

function indentOf({ depth }: TimelineRow): string {
  return "  ".repeat(Math.min(depth, MAX_INDENTS));
}
