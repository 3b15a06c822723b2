import { counted, dollars, grouped, SEPARATOR } from "../../base/quantities.js";
import { safeLine, safeText } from "../../base/safe-text.js";
import { type DiffPiece, markPiece } from "../../base/word-diff.js";
import type { FilesOnEachSide } from "../../inspect/changed-files.js";
import type { Change } from "../../inspect/diff/changes.js";
import type { AlignedSteps, SessionDiff } from "../../inspect/diff/diff-sessions.js";
import type { MeasureChange, StepDiff } from "../../inspect/diff/diff-steps.js";
import type { SessionSummary } from "../../inspect/summary.js";
import { describeCall, joinPhrases } from "../../operations/for-views.js";
import { clip, fill, flow, PIECE_STYLES, pad, paragraphs, type Screen } from "../terminal.js";
import { fileLines } from "./files.js";

const LABEL_WIDTH = 16;
/** Characters kept on each side of a change. */
const CONTEXT = 60;
const MAX_LINES = 12;
const HEADINGS = { changed: ["~", "yellow"], added: ["+", "green"], removed: ["-", "red"] } as const;
const SHORT_FILES = { files: 20, lines: MAX_LINES, more: "--full" };

/** `all` unfolds the housekeeping commands that differ. */
export function renderSessionDiff(diff: SessionDiff, screen: Screen, full = false, all = false): string {
  const { a, b, steps, files } = diff;
  const isFolded = (row: AlignedSteps) => !all && row.housekeeping && row.status !== "same";
  const rows = steps.filter((row) => !isFolded(row));
  const first = rows.findIndex(({ status }) => status !== "same");
  const verdict =
    first >= 0
      ? `They first differ at ${stepNumbers(rows[first])}.`
      : `Their steps are the same${diff.exitDiffers ? ", but the agent's exit is not" : ""}.`;
  const folded = steps.length - rows.length;
  const apart =
    folded > 0 ? [`That leaves out differences in ${counted(folded, "housekeeping command")} (--all).`] : [];
  const left = fileLines(files, "  ", screen, full ? undefined : SHORT_FILES);
  const exitOf = ({ exit }: SessionSummary) => safeLine(String(exit?.signal ?? exit?.code));
  const footer = [
    `steps ${fromTo(a.stepCount, b.stepCount, b.stepCount - a.stepCount, grouped)}`,
    ...usageChanges(a.totals, b.totals, diff.delta),
    ...(diff.exitDiffers ? [`exit ${exitOf(a)} → ${exitOf(b)}`] : []),
  ];
  return paragraphs([
    [screen.paint("red", `- ${sessionName(a)}`), screen.paint("green", `+ ${sessionName(b)}`), verdict, ...apart],
    ...(first >= 0 ? rowBlocks(rows.slice(first), screen, full) : []),
    left.length > 0 ? [screen.paint("yellow", "~ the files as each run left them"), ...left] : [],
    fill(footer, screen.columns),
  ]);
}

export function renderStepDiff({ a, b, same, changes, files, delta }: StepDiff, screen: Screen, full = false): string {
  const title = (step: StepDiff["a"]) => clip(`step ${step.step}: ${callName(step)}`, screen.columns - 2);
  return paragraphs([
    [screen.paint("red", `- ${title(a)}`), screen.paint("green", `+ ${title(b)}`)],
    same ? ["The steps are the same."] : differenceLines(changes, files, screen, full),
    fill(usageChanges(a, b, delta), screen.columns),
  ]);
}

function sessionName({ id, parent, stopped }: SessionSummary): string {
  const notes = [parent && `fork of ${parent.id} at step ${parent.step}`, stopped && "stopped early"];
  return safeLine([id, ...notes].filter(Boolean).join(SEPARATOR));
}

function callName({ kind, name, site }: NonNullable<AlignedSteps["a"]>): string {
  return safeLine(describeCall({ kind, name, site: site ?? undefined }));
}

function stepNumbers(row: AlignedSteps | undefined): string {
  return `step ${[...new Set([row?.a?.step, row?.b?.step])].filter((step) => step !== undefined).join(" → ")}`;
}

/** Rows with nothing new share a line. */
function rowBlocks(rows: AlignedSteps[], screen: Screen, full: boolean): string[][] {
  const blocks: string[][] = [];
  let quiet = 0;
  for (const row of rows) {
    const step = row.b ?? row.a;
    if (row.status === "same" || row.status === "carried" || !step) {
      if (quiet++ > 0) blocks.pop();
      blocks.push([screen.paint("dim", `= ${counted(quiet, "step")} with no new difference`)]);
      continue;
    }
    quiet = 0;
    const [mark, style] = HEADINGS[row.status];
    const heading = `${mark} ${stepNumbers(row)}${row.status === "changed" ? "" : ` ${row.status}`}: ${callName(step)}`;
    const lines = differenceLines(row.changes, row.files, screen, full);
    blocks.push([screen.paint(style, clip(heading, screen.columns)), ...lines]);
  }
  return blocks;
}

function differenceLines(changes: Change[], files: FilesOnEachSide, screen: Screen, full: boolean): string[] {
  const sides = Object.entries({ "files of the first": files.a, "files of the second": files.b }).filter(
    ([, list]) => list.length > 0,
  );
  return [
    ...changes.flatMap((change) => changeLines(change, screen, full)),
    ...sides.flatMap(([label, list]) => [
      `  ${screen.paint("dim", label)}`,
      ...fileLines(list, "    ", screen, full ? undefined : SHORT_FILES),
    ]),
  ];
}

function changeLines({ label, message, pieces }: Change, screen: Screen, full: boolean): string[] {
  const name = safeLine(message === null ? label : `[${message}] ${label}`);
  const margin = " ".repeat(LABEL_WIDTH + 3);
  const [first = "", ...rest] = wordDiffLines(pieces, screen.columns - margin.length, screen, full);
  const title = `  ${screen.paint("dim", pad(clip(name, screen.columns - 2), LABEL_WIDTH))}`;
  const opening = name.length > LABEL_WIDTH ? [title, margin + first] : [`${title} ${first}`];
  return [...opening, ...rest.map((line) => margin + line)];
}

function usageChanges(a: MeasureChange, b: MeasureChange, delta: MeasureChange): string[] {
  if (!a.inputTokens && !b.inputTokens) return [];
  const change = (key: keyof MeasureChange, format = grouped) => fromTo(a[key], b[key], delta[key], format);
  if (delta.inputTokens === null) return ["the change in tokens and cost is unknown"];
  return [`tokens in ${change("inputTokens")}`, `out ${change("outputTokens")}`, `cost ${change("costUsd", dollars)}`];
}

function fromTo(a: number | null, b: number | null, delta: number | null, format: (amount: number) => string): string {
  const [from, to] = [a, b].map((amount) => (amount === null ? "unknown" : format(amount)));
  if (a === b) return `${from}`;
  return `${from} → ${to}${delta ? ` (${delta > 0 ? "+" : "-"}${format(Math.abs(delta))})` : ""}`;
}

function wordDiffLines(pieces: DiffPiece[], width: number, screen: Screen, full: boolean): string[] {
  const texts = joinPhrases(pieces).map((piece, index, all) => {
    const text =
      full || piece.change !== "same" ? piece.text : shortened(piece.text, index > 0, index < all.length - 1);
    return { text: safeText(markPiece({ ...piece, text })), style: PIECE_STYLES[piece.change] };
  });
  const lines = flow(texts, width, screen).map(({ painted }) => painted.trimEnd());
  if (full || lines.length <= MAX_LINES + 1) return lines;
  const rest = `… ${counted(lines.length - MAX_LINES, "more line")} (--full)`;
  return [...lines.slice(0, MAX_LINES), screen.paint("dim", rest)];
}

function shortened(text: string, afterChange: boolean, beforeChange: boolean): string {
  if (text.length <= CONTEXT * 3) return text;
  const start = afterChange ? text.slice(0, CONTEXT).replace(/\s\S*$|\p{Surrogate}$/u, "") : "";
  const end = beforeChange ? text.slice(-CONTEXT).replace(/^\S*\s|^\p{Surrogate}/u, "") : "";
  return [start, "…", end].filter(Boolean).join(" ");
}
