import { option } from "../../base/advice.js";
import { counted } from "../../base/quantities.js";
import type { Budget } from "../budget.js";
import type { Ranked, SearchDiagnostic } from "./search-file.js";
import type { Tree } from "./tree.js";

const FEW_SAMPLES = 3;

const rollouts = (count: number) => counted(count, "rollout");

/** What a reader must know before trusting the ranking. */
export function diagnose(tree: Tree, ranking: Ranked[], { limits, spent }: Budget): SearchDiagnostic[] {
  const unknown = tree.nodes.filter(({ status }) => status === "unknown");
  const failed = tree.nodes.filter(({ status }) => status === "failed");
  const untried = (tree.root.children ?? []).filter((one) => one.tries === 0 && tree.isOpen(one));
  const allZero = tree.highest === 0 && tree.range[0] === 0;
  const isOver =
    spent.tokensSpent > (limits.maxTokens ?? Infinity) || (spent.costUsd ?? 0) > (limits.maxUsd ?? Infinity);
  const messages: Record<SearchDiagnostic["code"], string | false> = {
    "no-success": allZero && "No rollout scored above 0, so the order means nothing.",
    "weak-evidence": !allZero && weakness(ranking),
    "tool-miss":
      unknown.length > 0 &&
      `${rollouts(unknown.length)} stopped at a call that the session does not hold, or at a blocked connection: ` +
        `unknown, not failed. To run on past a call, use ${option("toolMiss", "stub")} or ${option("toolMiss", "live")}.`,
    "failed-rollouts":
      failed.length > 0 &&
      `${rollouts(failed.length)} failed, which counts as the lowest score. The first: ${failed[0]?.error}`,
    untried: untried.length > 0 && `Not tried: ${untried.map(({ label }) => label).join(", ")}.`,
    "no-usage":
      Boolean(spent.callsWithoutUsage) &&
      `${spent.callsWithoutUsage} of the live calls reported no usage, so the tokens are a lower bound.`,
    "over-budget": isOver && "The budget was passed, by a rollout that cost more than any before it.",
  };
  return Object.entries(messages).flatMap(([code, message]) =>
    message ? [{ code: code as SearchDiagnostic["code"], message }] : [],
  );
}

function weakness([best, ...others]: Ranked[]): string | false {
  if (!best || best.samples === best.failed) return false;
  if (best.samples < FEW_SAMPLES) return `Weak evidence: "${best.label}" leads on only ${rollouts(best.samples)}.`;
  const [low = -Infinity] = best.interval ?? [];
  const rival = others.find(({ samples, interval }) => samples > 0 && (interval?.[1] ?? Infinity) > low);
  return rival !== undefined && `Weak evidence: the intervals of "${best.label}" and "${rival.label}" overlap.`;
}
