/** Describes what changed when the recordings of a test suite were updated. */

import { sum } from "../../base/quantities.js";
import { differingEndFiles } from "../../inspect/changed-files.js";
import { roundUsd } from "../../inspect/cost.js";
import { isHousekeeping } from "../../inspect/housekeeping.js";
import { previewMessage, previewText } from "../../inspect/preview.js";
import { totalsOf } from "../../inspect/totals.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { readResponse } from "../../session/step-content.js";

const MAX_CHANGES = 5;

/** What an update did to one recording. Plain data, since it travels from a test runner's worker. */
export interface UpdateEntry {
  name: string;
  outcome: "unchanged" | "updated" | "recorded" | "failed";
  lines?: string[];
  tokensSpent?: number;
  costUsd?: number | null;
}

/** `before` is absent for a first recording. */
export async function describeUpdate(name: string, outcome: UpdateEntry["outcome"], after: Session, before?: Session) {
  const now = await totalsOf(after.steps);
  const spent = { tokensSpent: now.spent.inputTokens + now.spent.outputTokens, costUsd: now.spent.costUsd };
  if (!before) return { name, outcome, ...spent };

  const was = await totalsOf(before.steps);
  const [oldTools, newTools] = [before, after].map(toolNames);
  const tokens = [was, now].map(({ inputTokens, outputTokens }) => inputTokens + outputTokens);
  const files = differingEndFiles(before, after).map(({ path }) => path);
  const lines = [
    ...changedAnswers(before, after),
    ...(oldTools === newTools ? [] : [`tools run: ${oldTools} → ${newTools}`]),
    ...(files.length > 0 ? [`files left otherwise: ${files.join(", ")}`] : []),
    `tokens: ${tokens.join(" → ")}, cost: ${price(was.costUsd)} → ${price(now.costUsd)}`,
  ];
  return { name, outcome, lines, ...spent };
}

export function updateSummary(entries: UpdateEntry[]): string {
  const having = (outcome: UpdateEntry["outcome"]) => entries.filter((entry) => entry.outcome === outcome).length;
  const counts = `${having("updated")} updated, ${having("recorded")} new, ${having("unchanged")} unchanged, ${having("failed")} failed`;
  const tokens = sum(entries.map(({ tokensSpent = 0 }) => tokensSpent));
  const costs = entries.map(({ costUsd = 0 }) => costUsd);
  const cost = costs.includes(null) ? null : roundUsd(sum(costs as number[]));
  const blocks = entries
    .filter(({ outcome }) => outcome !== "unchanged")
    .sort((a, b) => a.name.localeCompare(b.name))
    .flatMap(({ name, outcome, lines = [] }) => [
      `  ${name}: ${outcome === "failed" ? "the test failed, so its recording is as it was" : outcome}`,
      ...lines.map((line) => `    ${line}`),
    ]);
  return [`Recordings: ${counts}. Spent ${tokens} tokens (${price(cost)}).`, ...blocks].join("\n");
}

/** An answer's preview begins with the tool calls that it asks for. */
function changedAnswers(before: Session, after: Session): string[] {
  const [was = [], now = []] = [before, after].map(({ steps }) =>
    steps.flatMap((step) => readResponse(step)?.messages.slice(0, 1).map(previewMessage) ?? []),
  );
  const changed = [...(was.length > now.length ? was : now).keys()].filter((index) => was[index] !== now[index]);
  const lines = changed.slice(0, MAX_CHANGES).flatMap((at) => [`- ${was[at] ?? "(none)"}`, `+ ${now[at] ?? "(none)"}`]);
  return changed.length > MAX_CHANGES ? [...lines, `and ${changed.length - MAX_CHANGES} more answers`] : lines;
}

function toolNames(session: Session): string {
  const isWork = (step: Step) => step.kind === "tool" || (step.kind === "process" && !isHousekeeping(session, step));
  return session.steps.flatMap((step) => (isWork(step) ? previewText(step.name) : [])).join(", ") || "none";
}

function price(usd: number | null): string {
  return usd === null ? "unknown" : `$${usd}`;
}
