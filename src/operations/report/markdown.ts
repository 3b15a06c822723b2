/** Renders `report.md`. Text from a session goes through `literal`, so that it cannot become markup or a link. */
import { shellWords } from "../../base/command-line.js";
import { counted, dollars, duration, grouped, SEPARATOR } from "../../base/quantities.js";
import { safeLine, safeText } from "../../base/safe-text.js";
import type { TimelineStep } from "../../inspect/timeline.js";
import { type TimelineRow, timelineRows } from "../../inspect/timeline-rows.js";
import { describeBranch, describeSpend, describeTotals } from "../../inspect/totals.js";
import { describeAdapterReplay } from "../adapters/describe-replay.js";
import type { SelfCheck, Trial } from "./self-check.js";
import { headlineOf, type SessionReport } from "./session-report.js";

const PREVIEW_LENGTH = 120;
const STEP_COLUMNS = [
  "step",
  "kind",
  "name",
  "site",
  "provenance",
  "in",
  "out",
  "time",
  "cost",
  "input",
  "result",
  "files",
];
const SELF_CHECK_NOTE = "A step was deliberately altered in a copy of the session, to show that these checks can fail.";

export function reportMarkdown(report: SessionReport): string {
  const { session, integrity, adapters } = report;
  const rows = timelineRows(report).map((row) => ("step" in row ? stepRow(row) : groupRow(row)));
  const problems = session.problems.map((problem) => [problem]);
  const failures = report.failures.map(({ step, message }) => [String(step ?? ""), message]);
  const { run, checks } = headlineOf(report);
  const blocks = [
    `# Session ${literal(session.id)}`,
    `**${run}** ${report.ok ? checks : `**${checks}**`}`,
    failures.length > 0 ? ["## Failures", table(["step", "what went wrong"], failures)] : [],
    ["## System prompt", ...promptBlocks(report)],
    ["## Integrity", `The session is **${integrity.state}**. ${literal(integrity.message)}`],
    [`Its fidelity is **${session.fidelity}**.`, ...(problems.length > 0 ? [table(["why"], problems)] : [])],
    ["## Totals", totalsList(report)],
    ["## Lineage", lineageTable(report)],
    report.comparisons.length > 0 ? ["## Forks beside their parents", comparisonTable(report)] : [],
    ["## Adapters", ...(adapters ? describeAdapterReplay(adapters).map(literal) : ["None were run."])],
    ["## Self-check", SELF_CHECK_NOTE, selfCheckTable(report.selfCheck)],
    ["## Steps", rows.length > 0 ? table(STEP_COLUMNS, rows) : "The session has no steps."],
  ];
  return `${blocks.flat().join("\n\n")}\n`;
}

function promptBlocks({ systemPrompts }: SessionReport): string[] {
  if (systemPrompts.length === 0) return ["The session holds none."];
  const others = systemPrompts.filter(({ text }) => text === null).length;
  const blocks = systemPrompts.flatMap(({ step, calls, text }) => {
    if (text === null) return [];
    const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2) + 1);
    return [`From step ${step}, in ${counted(calls, "call")}:`, `${fence}text\n${safeText(text)}\n${fence}`];
  });
  return others > 0 ? [...blocks, `The page has ${counted(others, "more prompt")}.`] : blocks;
}

function comparisonTable({ comparisons }: SessionReport): string {
  const rows = comparisons.map(({ id, parent, changed, stepCount, errors, files, lastAnswer }) => [
    id,
    `${parent.id} at step ${parent.step}`,
    changed.join(", ") || "nothing",
    String(stepCount),
    String(errors),
    preview(files.join(", ")),
    preview(lastAnswer),
  ]);
  return table(["fork", "from", "first differs in", "steps", "errors", "files that differ", "last answer"], rows);
}

function totalsList({ session, totals }: SessionReport): string {
  const { createdAt, stepCount, durationMs, models, command, exit, stopped, parent } = session;
  const facts = Object.entries({
    Recorded: createdAt,
    [session.state === "finished" ? "Run" : "Run, at least"]: [
      counted(stepCount, "step"),
      duration(durationMs),
      ...describeTotals(totals),
    ].join(SEPARATOR),
    "This fork": parent && describeBranch(totals).join(SEPARATOR),
    Models: models.join(", "),
    Command: command && shellWords(command),
    Exit: exit && String(exit.signal ?? exit.code),
    Stopped: stopped,
  });
  return facts.flatMap(([label, value]) => (value ? [`- ${label}: ${literal(value)}`] : [])).join("\n");
}

function lineageTable({ lineage: { ancestors, forks } }: SessionReport): string {
  const rows = forks.map(({ id, step, spent }) => ["fork", id, String(step), `spent ${describeSpend(spent)}`]);
  for (const [index, { id, step, inStore }] of ancestors.entries()) {
    rows.unshift([index === 0 ? "parent" : "ancestor", id, String(step), inStore ? "" : "not in the store"]);
  }
  if (rows.length === 0) return "It is not a fork, and the store holds no fork of it.";
  return table(["relation", "session", "forked at step", "note"], rows);
}

function selfCheckTable({ chain, replay }: SelfCheck): string {
  const rows = [
    ["hash chain", "one byte of a stored step", describeTrial(chain)],
    ["replay comparison", "the output of a step", describeTrial(replay)],
  ];
  return table(["check", "what was altered", "result"], rows);
}

function describeTrial(trial: Trial): string {
  if (trial.result === "skipped") return `skipped: ${trial.reason}`;
  const caught = trial.caughtAtStep === null ? "not caught" : `caught at step ${trial.caughtAtStep}`;
  return `${trial.result}: altered at step ${trial.alteredStep}, ${caught}`;
}

function stepRow(step: TimelineStep): string[] {
  const count = (tokens: number | null) => (tokens === null ? "" : grouped(tokens));
  const partial = step.outcome === "complete" || step.outcome === "error" ? "" : `(${step.outcome}) `;
  const result = [step.command?.ending, step.preview].filter(Boolean).join(": ");
  return [
    String(step.step),
    kindCell(step),
    preview(step.name),
    preview(step.site),
    step.unverified ? "unverified" : step.provenance,
    count(step.inputTokens),
    count(step.outputTokens),
    duration(step.durationMs),
    step.costUsd === null ? "" : dollars(step.costUsd),
    preview(step.inputPreview),
    partial + preview(step.error === null ? result : `error: ${step.error}`),
    preview(step.files.map(({ path, summary }) => `${path} (${summary})`).join(", ")),
  ];
}

function groupRow(group: Exclude<TimelineRow, TimelineStep>): string[] {
  const cells: Record<string, string> = {
    step: group.id,
    kind: kindCell(group),
    name: preview(group.name),
    time: duration(group.durationMs),
    input: preview(group.inputPreview),
    result: preview(group.error === null ? group.preview : `error: ${group.error}`),
  };
  return STEP_COLUMNS.map((column) => cells[column] ?? "");
}

/** A table's cell loses leading spaces, so dots show the depth. */
function kindCell({ kind, within, depth, group }: TimelineRow): string {
  const dots = group === null ? "" : "· ".repeat(depth);
  return dots + (within === null ? kind : `${kind}, inside step ${within}`);
}

function preview(text: string | null): string {
  const characters = [...safeLine(text ?? "")];
  return characters.slice(0, PREVIEW_LENGTH).join("") + (characters.length > PREVIEW_LENGTH ? "…" : "");
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;" };
/** An underscore inside a word is never emphasis, and names are full of them. */
const PUNCTUATION = /[\\`*[\]~$#]|(?<=\])\(|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])/g;
/** Where a renderer finds an address or a mention in plain text, whatever is escaped. */
const LINK_STARTS = /:(?=\/\/)|www(?=\.)|@/gi;
const WORD_JOINER = "&#8288;";

/** Text from a session as one line of Markdown that shows just that text. It must not begin a line. */
export function literal(text: string): string {
  return safeLine(text)
    .replace(PUNCTUATION, "\\$&")
    .replace(/[&<>|]/g, (character) => ENTITIES[character] as string)
    .replace(LINK_STARTS, `$&${WORD_JOINER}`);
}

/** Every cell is taken literally. A column that is empty throughout is left out. */
export function table(titles: string[], rows: string[][]): string {
  const kept = [...titles.keys()].filter((column) => rows.some((row) => row[column]));
  const line = (cells: string[]) => `| ${kept.map((column) => literal(cells[column] ?? "")).join(" | ")} |`;
  return [line(titles), line(titles.map(() => "---")), ...rows.map(line)].join("\n");
}
