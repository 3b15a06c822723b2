import { compactCount, counted, dollars, localTime } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { SessionSummary } from "../../inspect/summary.js";
import type { Totals } from "../../inspect/totals.js";
import { exitedBadly, withDepths } from "../../operations/for-views.js";
import { type Cell, type Column, renderTable, type Screen } from "../terminal.js";

/** The id is never clipped: it is there to be copied. */
const COLUMNS: Column[] = [
  { title: "session" },
  { title: "recorded" },
  { title: "steps", align: "right" },
  { title: "tokens", align: "right", optional: true },
  { title: "cost", align: "right" },
  { title: "spent", align: "right" },
  { title: "state", minWidth: 10 },
  { title: "models", minWidth: 11, optional: true },
];

/** Takes forks after their parents, as `listSessions` gives them. */
export function renderSessionList(sessions: SessionSummary[], screen: Screen): string {
  const rows = withDepths(sessions).map(({ session: summary, depth }): Cell[] => {
    const { id, parent, createdAt, stepCount, totals, models } = summary;
    const branch = depth > 0 ? `${"  ".repeat(depth - 1)}└ ` : "";
    return [
      { text: branch + safeLine(id), style: "bold" },
      localTime(createdAt),
      String(stepCount),
      tokensOf(totals),
      costOf(totals),
      parent ? spentOf(totals) : "",
      stateOf(summary),
      { text: safeLine(models.join(", ")), style: "dim" },
    ];
  });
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
  const { integrity, fidelity, exit, totals, parent, stopped } = summary;
  if (integrity === "altered") return { text: "altered", style: "red" };
  const concerns = [
    stopped !== null && "stopped",
    integrity === "unsealed" && "unsealed",
    fidelity === "incomplete" && "incomplete",
    exitedBadly(summary) && safeLine(exit?.signal ?? `exit ${exit?.code}`),
    summary.thrown !== null && !exitedBadly(summary) && "threw",
    totals.errors > 0 && counted(totals.errors, "error"),
  ].filter(Boolean);
  if (concerns.length > 0) return { text: concerns.join(", "), style: "yellow" };
  return { text: parent ? `fork at ${parent.step}` : "ok", style: "green" };
}
