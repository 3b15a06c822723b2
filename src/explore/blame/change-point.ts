/** Bayesian change-point detection: after which step does the chance of success fall? */
import { sum } from "../statistics.js";

/** The outcomes of the rollouts from one step. */
export interface Counts {
  successes: number;
  failures: number;
}

/** One place where the chance of success might fall. */
export interface Drop {
  /** The index of the last step with the higher chance, or -1 if the chance was low from the start. */
  after: number;
  probability: number;
  /** The chance of success on each side, if the drop is here. */
  high: number;
  low: number;
}

/** The chance before the drop may be any of these. The prior holds those under a half to be less likely. */
const HIGHS = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98];
/** The fraction of that chance which is left after the drop. The prior favours small ones. */
const REMAINDERS = [
  { share: 0.02, weight: 8 },
  { share: 0.1, weight: 6 },
  { share: 0.2, weight: 3 },
  { share: 0.35, weight: 1 },
];

const PAIRS = HIGHS.flatMap((high) =>
  REMAINDERS.map(({ share, weight }) => ({
    high: rate(high),
    low: rate(high * share),
    logPrior: Math.log(weight * Math.min(high, 0.5) ** 2),
  })),
);

/** The posterior of a model in which the chance of success has one value up to some step, and a lower one after it. */
export function dropsOf(tallies: readonly Counts[]): Drop[] {
  const before = { successes: 0, failures: 0 };
  const rest = {
    successes: sum(tallies.map((one) => one.successes)),
    failures: sum(tallies.map((one) => one.failures)),
  };
  const fits = [fitRates(before, rest)];
  for (const { successes, failures } of tallies) {
    before.successes += successes;
    before.failures += failures;
    rest.successes -= successes;
    rest.failures -= failures;
    fits.push(fitRates(before, rest));
  }
  const { shares } = normalised(fits.map(({ logEvidence }) => logEvidence));
  return fits.map(({ high, low }, index) => ({ after: index - 1, probability: shares[index] ?? 0, high, low }));
}

/**
 * For each step, how much one more rollout from it would say about where the drop is, as mutual information. The
 * largest is near the middle of what is still possible, which makes this a bisection that survives noise.
 */
export function informationAt(drops: readonly Drop[]): number[] {
  let chance = sum(drops.map(({ probability, high }) => probability * high));
  let noise = sum(drops.map(({ probability, high }) => probability * entropy(high)));
  // Each step along puts one more possible drop behind it.
  return drops.slice(0, -1).map(({ probability, high, low }) => {
    chance += probability * (low - high);
    noise += probability * (entropy(low) - entropy(high));
    return entropy(chance) - noise;
  });
}

function fitRates(before: Counts, rest: Counts): { logEvidence: number; high: number; low: number } {
  const { shares, logTotal } = normalised(
    PAIRS.map(({ high, low, logPrior }) => logPrior + logLikelihood(before, high) + logLikelihood(rest, low)),
  );
  const mean = (side: "high" | "low") => sum(PAIRS.map((pair, index) => pair[side].chance * (shares[index] ?? 0)));
  return { logEvidence: logTotal, high: mean("high"), low: mean("low") };
}

function rate(chance: number) {
  return { chance, logSuccess: Math.log(chance), logFailure: Math.log(1 - chance) };
}

function logLikelihood({ successes, failures }: Counts, { logSuccess, logFailure }: ReturnType<typeof rate>): number {
  return successes * logSuccess + failures * logFailure;
}

/** Scaled by the largest first, since the likelihood of many rollouts is too small for a float. */
function normalised(logs: number[]): { shares: number[]; logTotal: number } {
  const largest = logs.reduce((a, b) => Math.max(a, b));
  const weights = logs.map((log) => Math.exp(log - largest));
  const total = sum(weights);
  return { shares: weights.map((weight) => weight / total), logTotal: largest + Math.log(total) };
}

function entropy(chance: number): number {
  return -chance * Math.log2(chance) - (1 - chance) * Math.log2(1 - chance);
}
