import { compactCount, counted, dollars, localTime } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { ListedSession } from "../../catalog/findings.js";
import type { SessionSummary } from "../../inspect/summary.js";
import type { Totals } from "../../inspect/totals.js";
import { exitedBadly, withDepths } from "../../operations/for-views.js";
import type { Screen } from "../terminal.js";
import { type Cell, type Column, renderTable } from "./table.js";

/** The id is never clipped: it is there to be copied. */
const COLUMNS: Column<ListedSession & { branch: string }>[] = [
  { title: "session", cell: ({ branch, id }) => ({ text: branch + safeLine(id), style: "bold" }) },
  { title: "recorded", cell: ({ createdAt }) => localTime(createdAt) },
  { title: "steps", align: "right", cell: ({ stepCount }) => String(stepCount) },
  { title: "tokens", align: "right", optional: true, cell: ({ totals }) => tokensOf(totals) },
  { title: "cost", align: "right", cell: ({ totals }) => costOf(totals) },
  { title: "spent", align: "right", cell: ({ parent, totals }) => (parent ? spentOf(totals) : "") },
  { title: "state", minWidth: 10, cell: (row) => (row.findings ? "" : stateOf(row)) },
  { title: "finding", minWidth: 20, cell: ({ findings }) => safeLine(findings?.[0]?.title ?? "") },
  {
    title: "models",
    minWidth: 11,
    optional: true,
    cell: (row) => ({ text: safeLine(row.models.join(", ")), style: "dim" }),
  },
];

/** Takes forks after their parents, as `listSessions` gives them. */
export function renderSessionList(sessions: ListedSession[], screen: Screen): string {
  const branchAt = (depth: number) => (depth > 0 ? `${"  ".repeat(depth - 1)}└ ` : "");
  const rows = withDepths(sessions).map(({ session, depth }) => ({ ...session, branch: branchAt(depth) }));
  return renderTable(COLUMNS, rows, screen).join("\n");
}

function tokensOf({ inputTokens, outputTokens, callsWithoutUsage }: Totals): string {
  const tokens = inputTokens + outputTokens;
  return tokens === 0 ? "-" : `${callsWithoutUsage > 0 ? "≥" : ""}${compactCount(tokens)}`;
}

function costOf({ costUsd, knownCostUsd }: Totals): string {
  return knownCostUsd === null ? "-" : `${costUsd === null ? "≥" : ""}${dollars(knownCostUsd)}`;
}

/** The part of a fork's cost that it did not inherit, in tokens when there is no price. */
function spentOf({ spent }: Totals): string {
  if (spent.costUsd !== null) return dollars(spent.costUsd);
  return `${spent.callsWithoutUsage > 0 ? "≥" : ""}${compactCount(spent.inputTokens + spent.outputTokens)} tok`;
}

function stateOf(summary: SessionSummary): Cell {
  const { state, integrity, fidelity, exit, totals, parent, stopped } = summary;
  if (integrity === "altered") return { text: "altered", style: "red" };
  const concerns = [
    stopped !== null && "stopped",
    integrity === "unsealed" && (state === "running" || state === "killed" ? state : "unsealed"),
    fidelity === "incomplete" && "incomplete",
    exitedBadly(summary) && safeLine(exit?.signal ?? `exit ${exit?.code}`),
    summary.thrown !== null && !exitedBadly(summary) && "threw",
    totals.errors > 0 && counted(totals.errors, "error"),
  ].filter(Boolean);
  if (concerns.length > 0) return { text: concerns.join(", "), style: "yellow" };
  return { text: parent ? `fork at ${parent.step}` : "ok", style: "green" };
}
