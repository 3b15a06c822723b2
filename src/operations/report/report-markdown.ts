import { shellWords } from "../../base/command-line.js";
import { counted, dollars, duration, grouped, SEPARATOR } from "../../base/quantities.js";
import { clip, safeLine } from "../../cli/terminal.js";
import { describeAdapterReplay } from "../../cli/views/adapter-replay.js";
import { describeBranch, describeSpend, describeTotals } from "../../inspect/describe-totals.js";
import type { TimelineStep } from "../../inspect/timeline.js";
import type { AdapterReplay } from "../adapters/replay-with-adapters.js";
import type { Lineage } from "./lineage.js";
import { literal, table } from "./markdown.js";
import type { Report } from "./report.js";
import type { SelfCheck, Trial } from "./self-check.js";

const PREVIEW_WIDTH = 120;
const STEP_COLUMNS = ["step", "kind", "name", "site", "provenance", "in", "out", "time", "cost", "input", "result"];

export function reportMarkdown(report: Report): string {
  const { session, steps } = report;
  const blocks = [
    `# Session ${literal(session.id)}`,
    report.ok ? "**No check failed.**" : `**A check failed:** ${failuresOf(report).join("; ")}.`,
    ...section("Integrity", integrityBlocks(report)),
    ...section("Totals", totalsBlocks(report)),
    ...section("Lineage", lineageBlocks(report.lineage)),
    ...section("Adapters", adapterBlocks(report.adapters)),
    ...section("Self-check", selfCheckBlocks(report.selfCheck)),
    ...section("Steps", [steps.length > 0 ? table(STEP_COLUMNS, steps.map(stepRow)) : "The session has no steps."]),
  ];
  return `${blocks.join("\n\n")}\n`;
}

export function failuresOf({ integrity, adapters, selfCheck }: Report): string[] {
  return [
    !integrity.ok && `the session is ${integrity.state}`,
    adapters?.divergence && `the adapters diverged at step ${adapters.divergence.step}`,
    Object.values(selfCheck).some(({ result }) => result === "failed") && "the self-check missed an altered step",
  ].filter((failure) => typeof failure === "string");
}

function section(title: string, blocks: string[]): string[] {
  return [`## ${title}`, ...blocks];
}

function integrityBlocks({ integrity, session }: Report): string[] {
  const problems = session.problems.map((problem) => [problem]);
  return [
    `The session is **${integrity.state}**. ${literal(integrity.message)}`,
    `Its fidelity is **${session.fidelity}**.`,
    ...(problems.length > 0 ? [table(["why"], problems)] : []),
  ];
}

function totalsBlocks({ session, totals }: Report): string[] {
  const { createdAt, stepCount, durationMs, models, command, exit, stopped, parent } = session;
  const facts = Object.entries({
    Recorded: createdAt,
    Run: [counted(stepCount, "step"), duration(durationMs), ...describeTotals(totals)].join(SEPARATOR),
    "This fork": parent && describeBranch(totals).join(SEPARATOR),
    Models: models.join(", "),
    Command: command && shellWords(command),
    Exit: exit && String(exit.signal ?? exit.code),
    Stopped: stopped,
  });
  return [facts.flatMap(([label, value]) => (value ? [`- ${label}: ${literal(value)}`] : [])).join("\n")];
}

function lineageBlocks({ ancestors, forks }: Lineage): string[] {
  const rows = [
    ...ancestors
      .map(({ id, step, inStore }, index) => {
        return [index === 0 ? "parent" : "ancestor", id, String(step), inStore ? "" : "not in the store"];
      })
      .reverse(),
    ...forks.map(({ id, step, spent }) => ["fork", id, String(step), `spent ${describeSpend(spent)}`]),
  ];
  if (rows.length === 0) return ["It is not a fork, and the store holds no fork of it."];
  return [table(["relation", "session", "forked at step", "note"], rows)];
}

function adapterBlocks(adapters: AdapterReplay | null): string[] {
  if (!adapters) return ["None were run. `--adapters MODULE` feeds the recorded inputs to real code."];
  return describeAdapterReplay(adapters).map(literal);
}

function selfCheckBlocks({ chain, replay }: SelfCheck): string[] {
  const rows = [
    ["hash chain", "one byte of a stored step", describeTrial(chain)],
    ["replay comparison", "the output of a step", describeTrial(replay)],
  ];
  return [
    "A step was deliberately altered in a copy of the session, to show that these checks can fail.",
    table(["check", "what was altered", "result"], rows),
  ];
}

function describeTrial(trial: Trial): string {
  if (trial.result === "skipped") return `skipped: ${trial.reason}`;
  const caught = trial.caughtAtStep === null ? "not caught" : `caught at step ${trial.caughtAtStep}`;
  return `${trial.result}: altered at step ${trial.alteredStep}, ${caught}`;
}

function stepRow(step: TimelineStep): string[] {
  const count = (tokens: number | null) => (tokens === null ? "" : grouped(tokens));
  const preview = (text: string | null) => clip(safeLine(text ?? ""), PREVIEW_WIDTH);
  const partial = step.outcome === "complete" || step.outcome === "error" ? "" : `(${step.outcome}) `;
  return [
    String(step.step),
    step.within === null ? step.kind : `${step.kind}, inside step ${step.within}`,
    preview(step.name),
    preview(step.site),
    step.provenance,
    count(step.inputTokens),
    count(step.outputTokens),
    duration(step.durationMs),
    step.costUsd === null ? "" : dollars(step.costUsd),
    preview(step.inputPreview),
    partial + preview(step.error === null ? step.preview : `error: ${step.error}`),
  ];
}
