import { sum, wilsonInterval } from "../statistics.js";
import type { Candidate } from "./candidate.js";
import type { Ranked } from "./search-file.js";
import type { Tree } from "./tree.js";

/**
 * Best first, by the mean less one standard error. The error comes from the spread within all candidates, so one
 * lucky rollout ranks below nine out of ten, and scores that never vary rank as they are.
 */
export function rank(tree: Tree): Ranked[] {
  const candidates = [...tree.tried.values()];
  const [low, high] = tree.range;
  const valuesOf = ({ scores, failed }: Candidate): number[] => [...scores, ...Array(failed).fill(low)];
  const variance = pooledVariance(candidates.map(valuesOf));
  const merit = (candidate: Candidate) =>
    candidate.scores.length > 0
      ? rounded(meanOf(valuesOf(candidate)) - Math.sqrt(variance / candidate.samples))
      : -Number.MAX_VALUE;

  return candidates
    .map((candidate) => ({ candidate, merit: merit(candidate) }))
    .sort((a, b) => b.merit - a.merit || b.candidate.samples - a.candidate.samples)
    .map(({ candidate }): Ranked => {
      const { path, label, samples, failed, unknown, nodes } = candidate;
      const [from, to] = wilsonInterval(tree.totalScore(candidate), samples);
      const scored = nodes.filter(({ score }) => score !== null).sort((a, b) => Number(b.score) - Number(a.score));
      return {
        actions: path.map(({ id }) => id),
        label,
        samples,
        failed,
        unknown,
        score: samples > 0 ? rounded(meanOf(valuesOf(candidate))) : null,
        interval:
          samples > 0 && high > low ? [rounded(low + from * (high - low)), rounded(low + to * (high - low))] : null,
        tokensSpent: sum(nodes.map(({ tokensSpent }) => tokensSpent)),
        sessionId: (scored[0] ?? nodes.find(({ sessionId }) => sessionId))?.sessionId ?? null,
      };
    });
}

function pooledVariance(groups: number[][]): number {
  let squares = 0;
  let freedom = 0;
  for (const values of groups.filter(({ length }) => length > 1)) {
    const mean = meanOf(values);
    for (const value of values) squares += (value - mean) ** 2;
    freedom += values.length - 1;
  }
  return freedom > 0 ? squares / freedom : 0;
}

function meanOf(values: number[]): number {
  return sum(values) / values.length;
}

/** Drops the noise of binary fractions, which would otherwise break ties. */
function rounded(value: number): number {
  return Number(value.toPrecision(12));
}
