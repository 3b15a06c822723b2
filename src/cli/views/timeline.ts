import { shellWords } from "../../base/command-line.js";
import { compactCount, counted, dollars, duration, localTime } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Timeline, TimelineStep } from "../../inspect/timeline.js";
import { describeBranch, describeTotals, isModelCall } from "../../operations/for-views.js";
import type { Outcome } from "../../session/step.js";
import { clip, fill, type Screen, type Style, wrap } from "../terminal.js";
import { fileLines } from "./files.js";
import { type Cell, type Column, renderTable } from "./table.js";

const MAX_INDENTS = 4;
const SHORT_FILES = { files: 5, lines: 10 };
const PROVENANCE_STYLES = { recorded: "dim", edited: "yellow", live: "green", stub: "magenta" } as const;

export const PARTIAL_NOTES: Partial<Record<Outcome, string>> = {
  cancelled: "partial: the agent stopped reading",
  aborted: "partial: the agent aborted the call",
  unfinished: "partial: the run ended first",
};

/** The session's heading, its steps and its totals, with no line end after the last. `all` unfolds housekeeping. */
export function renderTimeline(timeline: Timeline, screen: Screen, all = false): string {
  const { steps, stepCount, totals, durationMs, parent } = timeline;
  const early = fileLines(timeline.filesBeforeSteps, "  ", screen, { ...SHORT_FILES, more: "--json" });
  const top = [...headingLines(timeline, screen), ...(early.length > 0 ? ["", "Before any step:", ...early] : [])];
  if (stepCount === 0) return [...top, "", "This session has no steps."].join("\n");

  const unfolded = steps.filter(({ housekeeping }) => all || !housekeeping);
  const [titles = "", ...rows] = renderTable(columnsOf(parent !== null), unfolded, screen);
  const rowOf = new Map(unfolded.map((step, at) => [step, rows[at]]));
  const margin = String(steps.at(-1)?.step ?? 0).length + 2;
  const folded: TimelineStep[] = [];
  const body = steps.flatMap((step, at) => {
    if (rowOf.has(step)) return [rowOf.get(step), ...noteLines(step, steps[at - 1], margin, screen)];
    folded.push(step);
    return steps[at + 1]?.housekeeping ? [] : [foldLine(folded.splice(0), margin, screen)];
  });
  const table = steps.length > 0 ? [titles, ...body] : ["No step matches."];
  const shown = steps.length < stepCount ? `${steps.length} shown of ` : "";
  const footer = [`${shown}${counted(stepCount, "step")} in ${duration(durationMs)}`, ...describeTotals(totals)];
  const branch = parent ? fill(describeBranch(totals), screen.columns) : [];
  return [...top, "", ...table, "", ...fill(footer, screen.columns), ...branch].join("\n");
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

function columnsOf(inFork: boolean): Column<TimelineStep>[] {
  const kindStyle = (step: TimelineStep) => (isModelCall(step) ? "cyan" : step.kind === "tool" ? "magenta" : "blue");
  const origin = ({ provenance }: TimelineStep) => (inFork || provenance !== "live" ? provenance : "");
  return [
    { title: "#", align: "right", cell: ({ step }) => ({ text: String(step), style: "bold" }) },
    { title: "kind", cell: (step) => ({ text: indentOf(step) + step.kind, style: kindStyle(step) }) },
    { title: "name", minWidth: 10, cell: ({ name, site }) => safeLine(site ? `${name} @${site}` : name) },
    { title: "from", cell: (step) => ({ text: origin(step), style: PROVENANCE_STYLES[step.provenance] }) },
    { title: "msgs", align: "right", optional: true, cell: ({ messages }) => String(messages ?? "") },
    { title: "in", align: "right", cell: (step) => amount(step.inputTokens, compactCount, isModelCall(step)) },
    { title: "out", align: "right", cell: (step) => amount(step.outputTokens, compactCount, step.kind === "model") },
    { title: "time", align: "right", cell: ({ kind, durationMs }) => (kind === "input" ? "" : duration(durationMs)) },
    { title: "cost", align: "right", cell: (step) => amount(step.costUsd, dollars, isModelCall(step)) },
    { title: "stop", minWidth: 10, cell: endingOf },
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
  if (error !== null || outcome === "error") return { text: "error", style: "red" };
  const cutShort = stopReason === "length" || stopReason === "content_filter";
  return { text: safeLine(String(stopReason ?? status ?? "")), style: cutShort ? "yellow" : undefined };
}

/** What went in, what came out and what went wrong, each on a line of its own so that 80 columns are enough. */
function noteLines(step: TimelineStep, previous: TimelineStep | undefined, margin: number, screen: Screen): string[] {
  const retried = previous?.error && previous.inputPreview === step.inputPreview;
  const notes: [mark: string, text: string | null | undefined, style: Style | undefined][] = [
    [
      step.command ? `${safeLine(step.command.folder).replace(/^\.$/, "")}$` : "›",
      retried ? null : step.inputPreview,
      "dim",
    ],
    ["‹", step.preview, undefined],
    ["✗", step.error, "red"],
    ["!", step.problem && `cannot be replayed: ${step.problem}`, "red"],
    ["!", step.repaired && `repaired: ${step.repaired}`, "yellow"],
    ["!", PARTIAL_NOTES[step.outcome], "yellow"],
  ];
  const start = " ".repeat(margin) + indentOf(step);
  const lines = notes.flatMap(([mark, text, style]) =>
    text ? [start + screen.paint(style, clip(`${mark} ${safeLine(text)}`, screen.columns - start.length))] : [],
  );
  return [...lines, ...fileLines(step.files, start, screen, { ...SHORT_FILES, more: `show ${step.step}` })];
}

function indentOf({ depth }: TimelineStep): string {
  return "  ".repeat(Math.min(depth, MAX_INDENTS));
}
