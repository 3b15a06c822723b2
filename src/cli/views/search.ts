import { counted, grouped } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Ranked, SearchFile, SearchNode } from "../../explore/search/search-file.js";
import { fill, type Screen } from "../terminal.js";
import { closingLines, describeSpent, figure, progressLine } from "./rollouts.js";
import { type Column, renderTable } from "./table.js";

const MAX_ROWS = 20;

const COLUMNS: Column<Ranked>[] = [
  { title: "#", align: "right", cell: (_, index) => String(index + 1) },
  { title: "candidate", minWidth: 16, cell: ({ label }) => safeLine(label) },
  { title: "score", align: "right", cell: ({ score }) => (score === null ? "?" : figure(score)) },
  { title: "95% interval", cell: ({ interval }) => interval?.map(figure).join(" to ") ?? "" },
  { title: "samples", align: "right", cell: ({ samples }) => String(samples) },
  { title: "failed", align: "right", cell: ({ failed }) => String(failed || "") },
  { title: "unknown", align: "right", cell: ({ unknown }) => String(unknown || "") },
  { title: "best child", optional: true, cell: ({ sessionId }) => safeLine(sessionId ?? "") },
  { title: "tokens", align: "right", optional: true, cell: ({ tokensSpent }) => grouped(tokensSpent) },
];

export function renderSearch(search: SearchFile, screen: Screen): string {
  const { id, parent, strategy, ranking, nodes, diagnostics, stoppedReason } = search;
  const facts = [safeLine(strategy), counted(nodes.length, "rollout"), describeSpent(search)];
  const notes = diagnostics.map(({ message }) => message);
  return [
    screen.paint("bold", `Search ${id} of "${safeLine(parent.id)}" from step ${parent.step}`),
    ...fill(facts, screen.columns),
    "",
    ...renderTable(COLUMNS, ranking.slice(0, MAX_ROWS), screen),
    ...(ranking.length > MAX_ROWS ? [`and ${ranking.length - MAX_ROWS} more, which --json lists`] : []),
    "",
    ...closingLines(notes, stoppedReason, screen),
  ].join("\n");
}

export function renderProgress(search: SearchFile, node: SearchNode, screen: Screen): string {
  const { best, budget, nodes } = search;
  const ended = nodes.filter(({ status, sessionId }) => status !== "running" && (sessionId || status === "failed"));
  const outcome = node.score === null ? [node.status, node.error].filter(Boolean).join(": ") : figure(node.score);
  const standing = best && best.score !== 0 && `best: ${best.label} ${figure(best.score)}`;
  const count = `[${ended.length}/${budget.maxRollouts}]`;
  return progressLine([`${count} ${node.label} ${outcome}`, standing, describeSpent(search)], screen);
}
