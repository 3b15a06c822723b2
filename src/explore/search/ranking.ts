import { option } from "../../base/advice.js";
import { counted, sum } from "../../base/quantities.js";
import type { Budget } from "../budget.js";
import { isOverBudget } from "../budget.js";
import { diagnosticsOf } from "../result-files.js";
import { mean, wilsonInterval } from "../statistics.js";
import type { Ranked, SearchDiagnostic } from "./search-file.js";
import type { Candidate, Tree } from "./tree.js";

const FEW_SAMPLES = 3;

/** Drops the noise of binary fractions, which would otherwise break ties. */
const rounded = (value: number) => Number(value.toPrecision(12));
const rollouts = (count: number) => counted(count, "rollout");

/**
 * Best first, by the mean less one standard error. The error comes from the spread within all candidates, so one
 * lucky rollout ranks below nine out of ten, and scores that never vary rank as they are.
 */
export function rank(tree: Tree): Ranked[] {
  const candidates = [...tree.tried.values()];
  const [low, high] = tree.range;
  const valuesOf = ({ scores, failed }: Candidate): number[] => [...scores, ...Array(failed).fill(low)];
  const variance = pooledVariance(candidates.map(valuesOf));
  const lowerBound = (one: Candidate) => rounded(mean(valuesOf(one)) - Math.sqrt(variance / one.samples));
  const merit = (one: Candidate) => (one.scores.length > 0 ? lowerBound(one) : -Number.MAX_VALUE);

  const merits = candidates.map((candidate) => ({ candidate, merit: merit(candidate) }));
  merits.sort((a, b) => b.merit - a.merit || b.candidate.samples - a.candidate.samples);
  const onScale = (share: number) => rounded(low + share * (high - low));
  return merits.map(({ candidate }): Ranked => {
    const { path, label, samples, failed, unknown, nodes } = candidate;
    const [from, to] = wilsonInterval(tree.totalScore(candidate), samples);
    const scored = nodes.filter(({ score }) => score !== null).sort((a, b) => Number(b.score) - Number(a.score));
    return {
      actions: path.map(({ id }) => id),
      label,
      samples,
      failed,
      unknown,
      score: samples > 0 ? rounded(mean(valuesOf(candidate))) : null,
      interval: samples > 0 && high > low ? [onScale(from), onScale(to)] : null,
      tokensSpent: sum(nodes.map(({ tokensSpent }) => tokensSpent)),
      sessionId: (scored[0] ?? nodes.find(({ sessionId }) => sessionId))?.sessionId ?? null,
    };
  });
}

function pooledVariance(groups: number[][]): number {
  const varying = groups.filter(({ length }) => length > 1).map((values) => ({ values, centre: mean(values) }));
  const squares = varying.flatMap(({ values, centre }) => values.map((value) => (value - centre) ** 2));
  return varying.length > 0 ? sum(squares) / (squares.length - varying.length) : 0;
}

/** What a reader must know before trusting the ranking. */
export function diagnose(tree: Tree, ranking: Ranked[], { limits, spent }: Budget): SearchDiagnostic[] {
  const unknown = tree.nodes.filter(({ status }) => status === "unknown");
  const failed = tree.nodes.filter(({ status }) => status === "failed");
  const untried = (tree.root.children ?? []).filter((one) => one.tries === 0 && tree.isOpen(one));
  const allZero = tree.highest === 0 && tree.range[0] === 0;
  const isOver = isOverBudget(spent, limits);
  return diagnosticsOf({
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
    "over-budget": isOver && "The budget was passed, by a judge's call or by input that cost more than was estimated.",
  });
}

function weakness([best, ...others]: Ranked[]): string | false {
  if (!best || best.samples === best.failed) return false;
  if (best.samples < FEW_SAMPLES) return `Weak evidence: "${best.label}" leads on only ${rollouts(best.samples)}.`;
  const [low = -Infinity] = best.interval ?? [];
  const rival = others.find(({ samples, interval }) => samples > 0 && (interval?.[1] ?? Infinity) > low);
  return rival !== undefined && `Weak evidence: the intervals of "${best.label}" and "${rival.label}" overlap.`;
}
