import { shellWords } from "../../base/command-line.js";
import { compactCount, counted, dollars, duration, localTime, SEPARATOR } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Timeline, TimelineStep } from "../../inspect/timeline.js";
import { describeBranch, describeTotals, isModelCall } from "../../operations/for-views.js";
import type { Outcome } from "../../session/step.js";
import type { Cell, Column, Screen, Style } from "../terminal.js";
import { clip, fill, renderTable, wrap } from "../terminal.js";

const MAX_INDENTS = 4;
const COLUMNS: Column[] = [
  { title: "#", align: "right" },
  { title: "kind" },
  { title: "name", minWidth: 10 },
  { title: "from" },
  { title: "msgs", align: "right", optional: true },
  { title: "in", align: "right" },
  { title: "out", align: "right" },
  { title: "time", align: "right" },
  { title: "cost", align: "right" },
  { title: "stop", minWidth: 10 },
];

const PROVENANCE_STYLES = { recorded: "dim", edited: "yellow", live: "green", stub: "magenta" } as const;

export const PARTIAL_NOTES: Partial<Record<Outcome, string>> = {
  cancelled: "partial: the agent stopped reading",
  aborted: "partial: the agent aborted the call",
  unfinished: "partial: the run ended first",
};

/** The session's heading, its steps and its totals, with no line end after the last. */
export function renderTimeline(timeline: Timeline, screen: Screen): string {
  const { steps, stepCount, totals, durationMs, parent } = timeline;
  const top = headingLines(timeline, screen);
  if (stepCount === 0) return [...top, "", "This session has no steps."].join("\n");

  const cells = steps.map((step) => cellsOf(step, parent !== null));
  const [titles = "", ...rows] = renderTable(COLUMNS, cells, screen);
  const margin = String(steps.at(-1)?.step ?? 0).length + 2;
  const body = steps.flatMap((step, index) => [
    rows[index] ?? "",
    ...noteLines(step, steps[index - 1], margin, screen),
  ]);
  const table = steps.length > 0 ? [titles, ...body] : ["No step matches."];
  const shown = steps.length < stepCount ? `${steps.length} shown of ` : "";
  const footer = [`${shown}${counted(stepCount, "step")} in ${duration(durationMs)}`, ...describeTotals(totals)];
  const branch = parent ? fill(describeBranch(totals), SEPARATOR, screen.columns) : [];
  return [...top, "", ...table, "", ...fill(footer, SEPARATOR, screen.columns), ...branch].join("\n");
}

function headingLines(timeline: Timeline, screen: Screen): string[] {
  const { id, parent, createdAt, integrity, fidelity, exit, command, stopped } = timeline;
  const facts = [
    id,
    ...(parent ? [`fork of ${parent.id} at step ${parent.step}`] : []),
    localTime(createdAt),
    integrity === "intact" ? "sealed" : integrity,
    fidelity,
    ...(exit ? [exit.signal ?? `exit ${exit.code}`] : []),
  ];
  const lines = fill(facts.map(safeLine), SEPARATOR, screen.columns).map((line) => screen.paint("bold", line));
  if (command) lines.push(screen.paint("dim", clip(safeLine(`$ ${shellWords(command)}`), screen.columns)));
  const tags = Object.entries(timeline.tags).map(([key, value]) => safeLine(`${key}=${value}`));
  if (tags.length > 0) lines.push(...fill(tags, SEPARATOR, screen.columns));
  for (const [index, { firstStep, inputPreview, thrown }] of timeline.turns.entries()) {
    const from = firstStep === null ? "" : `, from step ${firstStep}`;
    lines.push(clip(safeLine(`turn ${index + 1}${from}: ${inputPreview}`), screen.columns));
    if (thrown !== null) lines.push(screen.paint("red", clip(safeLine(`  threw: ${thrown}`), screen.columns)));
  }
  const warning = stopped === null ? [] : wrap(safeLine(`stopped early: ${stopped}`), screen.columns);
  return [...lines, ...warning.map((line) => screen.paint("yellow", line))];
}

function cellsOf(step: TimelineStep, inFork: boolean): Cell[] {
  const { kind, name, site, provenance, messages, inputTokens, outputTokens, costUsd } = step;
  const missing = (applies: boolean): Cell => ({ text: applies ? "-" : "", style: "dim" });
  const label = `${name}${site ? ` @${site}` : ""}`;
  const billable = isModelCall(step);
  return [
    { text: String(step.step), style: "bold" },
    { text: indentOf(step) + kind, style: billable ? "cyan" : kind === "tool" ? "magenta" : "blue" },
    safeLine(label),
    { text: inFork || provenance !== "live" ? provenance : "", style: PROVENANCE_STYLES[provenance] },
    messages === null ? "" : String(messages),
    inputTokens === null ? missing(billable) : compactCount(inputTokens),
    outputTokens === null ? missing(kind === "model") : compactCount(outputTokens),
    kind === "input" ? "" : duration(step.durationMs),
    costUsd === null ? missing(billable) : dollars(costUsd),
    endingOf(step),
  ];
}

function endingOf({ error, outcome, status, stopReason }: TimelineStep): Cell {
  if (PARTIAL_NOTES[outcome]) return { text: outcome, style: "yellow" };
  if (status !== null && status >= 400) return { text: String(status), style: "red" };
  if (error !== null || outcome === "error") return { text: "error", style: "red" };
  const cutShort = stopReason === "length" || stopReason === "content_filter";
  return { text: safeLine(String(stopReason ?? status ?? "")), style: cutShort ? "yellow" : undefined };
}

/** What went in, what came out and what went wrong, each on a line of its own so that 80 columns are enough. */
function noteLines(step: TimelineStep, previous: TimelineStep | undefined, margin: number, screen: Screen): string[] {
  const retried = previous?.error && previous.inputPreview === step.inputPreview;
  const notes: [mark: string, text: string | null | undefined, style: Style | undefined][] = [
    ["›", retried ? null : step.inputPreview, "dim"],
    ["‹", step.preview, undefined],
    ["✗", step.error, "red"],
    ["!", step.problem && `cannot be replayed: ${step.problem}`, "red"],
    ["!", step.repaired && `repaired: ${step.repaired}`, "yellow"],
    ["!", PARTIAL_NOTES[step.outcome], "yellow"],
  ];
  const start = " ".repeat(margin) + indentOf(step);
  return notes.flatMap(([mark, text, style]) =>
    text ? [start + screen.paint(style, clip(`${mark} ${safeLine(text)}`, screen.columns - start.length))] : [],
  );
}

function indentOf({ depth }: TimelineStep): string {
  return "  ".repeat(Math.min(depth, MAX_INDENTS));
}
