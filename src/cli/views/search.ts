import { withFlags } from "../../base/advice.js";
import { counted, dollars, grouped, SEPARATOR } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Cost } from "../../explore/budget.js";
import type { Ranked, SearchFile, SearchNode, SearchStop } from "../../explore/search/search-file.js";
import { BUDGET_STOPS } from "../budget-options.js";
import { type Column, clip, fill, renderTable, type Screen, wrap } from "../terminal.js";

const MAX_ROWS = 20;

const STOPS: Record<SearchStop, string> = {
  ...BUDGET_STOPS,
  "stop-score": "a rollout reached --stop-score",
  exhausted: "nothing is left to try",
  interrupted: "it was interrupted",
  error: "an error ended it",
};

const COLUMNS: Column[] = [
  { title: "#", align: "right" },
  { title: "candidate", minWidth: 16 },
  { title: "score", align: "right" },
  { title: "95% interval" },
  { title: "samples", align: "right" },
  { title: "failed", align: "right" },
  { title: "unknown", align: "right" },
  { title: "best child", optional: true },
  { title: "tokens", align: "right", optional: true },
];

const figure = (score: number) => score.toFixed(2);

export function renderSearch(search: SearchFile, screen: Screen): string {
  const { id, parent, strategy, ranking, nodes, diagnostics, stoppedReason } = search;
  const rows = ranking.slice(0, MAX_ROWS).map(rowOf);
  const facts = [safeLine(strategy), counted(nodes.length, "rollout"), describeSpent(search)];
  const notes = diagnostics.flatMap(({ message }) => wrap(safeLine(withFlags(message)), screen.columns));
  return [
    screen.paint("bold", `Search ${id} of "${safeLine(parent.id)}" from step ${parent.step}`),
    ...fill(facts, SEPARATOR, screen.columns),
    "",
    ...renderTable(COLUMNS, rows, screen),
    ...(ranking.length > MAX_ROWS ? [`and ${ranking.length - MAX_ROWS} more, which --json lists`] : []),
    "",
    ...notes.map((line) => screen.paint("yellow", line)),
    ...(stoppedReason ? wrap(`Stopped: ${STOPS[stoppedReason]}.`, screen.columns) : []),
  ].join("\n");
}

function rowOf({ label, score, interval, samples, failed, unknown, sessionId, tokensSpent }: Ranked, index: number) {
  return [
    String(index + 1),
    safeLine(label),
    score === null ? "?" : figure(score),
    interval?.map(figure).join(" to ") ?? "",
    String(samples),
    failed > 0 ? String(failed) : "",
    unknown > 0 ? String(unknown) : "",
    safeLine(sessionId ?? ""),
    grouped(tokensSpent),
  ];
}

export function describeSpent({ tokensSpent, costUsd, callsWithoutUsage }: Cost): string {
  const tokens = `${callsWithoutUsage ? "at least " : ""}${counted(tokensSpent, "token")}`;
  return `${tokens} (${costUsd === null ? "cost unknown" : dollars(costUsd)})`;
}

/** One line for each rollout that ends. Nothing is redrawn, since the agent's own stderr comes between the lines. */
export function renderProgress(search: SearchFile, node: SearchNode, screen: Screen): string {
  const { best, budget, nodes } = search;
  const ended = nodes.filter(({ status, sessionId }) => status !== "running" && (sessionId || status === "failed"));
  const outcome = node.score === null ? [node.status, node.error].filter(Boolean).join(": ") : figure(node.score);
  const standing = [
    ...(best && best.score !== 0 ? [`best: ${best.label} ${figure(best.score)}`] : []),
    describeSpent(search),
  ];
  const line = [`[${ended.length}/${budget.maxRollouts}] ${node.label} ${outcome}`, ...standing].join(SEPARATOR);
  return screen.paint("dim", clip(safeLine(withFlags(line)), screen.columns));
}
